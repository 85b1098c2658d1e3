/// Reduces segments of rows. Loads are coalesced across features, and each worker walks an equal
/// piece of the block's share, so a hub is split like anything else.
#pragma once

#include "hip/reduce/workers.hpp"

namespace nan8::gpu_backend {

/// One lane's pack of neighbouring features.
template <class Bits>
struct Features {
  static constexpr int n = pack_size<Bits>;

  int64_t first;
  int count;
  Offsets origin;

  __device__ Features(const Reduction<Bits>& r, int64_t pack) {
    const int64_t extent = r.job.features.axis[0].extent;
    const int64_t packs_across = divide_up(extent, n);
    const int64_t outer = pack / packs_across;
    const int64_t along = (pack - outer * packs_across) * n;
    first = outer * extent + along;
    count = first < r.feature_count ? int(min_of<int64_t>(extent - along, n)) : 0;
    origin = r.job.features.offsets(count > 0 ? first : 0);
  }
};

/// For each of those features, the best key so far and the row that had it.
template <class Bits>
struct Leaders {
  static constexpr int n = pack_size<Bits>;
  using Key = std::make_signed_t<Bits>;

  Key key[n];
  uint32_t row[n];

  struct Leader {
    Key key;
    uint32_t row;
  };

  /// Takes out the first feature's. Registers can't be indexed, so the others move down.
  __device__ Leader pop() {
    const Leader first{key[0], row[0]};
#pragma unroll
    for (int i = 0; i + 1 < n; ++i) {
      key[i] = key[i + 1];
      row[i] = row[i + 1];
    }
    return first;
  }

  __device__ void restart(uint32_t first_row) {
#pragma unroll
    for (int i = 0; i < n; ++i) {
      key[i] = rules::Ordering<Bits>::bottom;
      row[i] = first_row;
    }
  }

  __device__ void meet(const rules::Ordering<Bits>& ordering, Pack<Bits, n> pack,
                       uint32_t its_row) {
#pragma unroll
    for (int i = 0; i < n; ++i) {
      const Key challenge = ordering.key(pack.bits(i));
      if (challenge > key[i]) row[i] = its_row;
      key[i] = max_of(key[i], challenge);
    }
  }
};

/// One worker's walk. Rows count from the start of its piece.
template <class Bits>
class FeatureWalk {
  static constexpr int n = pack_size<Bits>;
  using Key = std::make_signed_t<Bits>;

 public:
  __device__ FeatureWalk(const Reduction<Bits>& r, Features<Bits> features, Share piece)
      : r_(r), features_(features), piece_(piece) {}

  /// Writes every segment that ends in the piece, except the first, which may have begun earlier.
  __device__ void run() {
    int64_t segment = piece_.from.segment;
    begin_segment(segment);
    while (features_.count > 0) {
      // One flat loop keeps the workers of a wave busy however their segments differ.
      if (row_ < end_) meet_rows();
      if (row_ < end_) continue;
      if (segment == piece_.to.segment) break;
      r_.check_offsets(segment);
      if (segment == piece_.from.segment) {
        keep_head();
      } else {
        write(segment);
      }
      begin_segment(++segment);
    }
  }

  __device__ Candidate head(int i) const {
    if (head_is_empty_) return {};
    return {shared().key[i][threadIdx.x], piece_.from.position + shared().row[i][threadIdx.x]};
  }

  /// Of each feature in turn.
  __device__ Candidate next_tail() {
    const auto leader = leaders_.pop();
    if (begin_ == end_ || features_.count == 0) return {};
    return {leader.key, piece_.from.position + leader.row};
  }

 private:
  struct Shared {
    Key key[n][tuning::workgroup_size];
    uint32_t row[n][tuning::workgroup_size];
  };

  static __device__ Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }

  __device__ int64_t row_stride() const { return r_.job.line.axis[0].stride[ReduceJob::in_x]; }
  __device__ int64_t feature_stride(int operand) const {
    return r_.job.features.axis[0].stride[operand];
  }

  __device__ void begin_segment(int64_t segment) {
    const int64_t limit = piece_.to.position;
    const int64_t end =
        segment < piece_.to.segment ? min_of(r_.job.segments.end(segment), limit) : limit;
    begin_ = row_;
    end_ = uint32_t(max_of<int64_t>(end - piece_.from.position, row_));
    leaders_.restart(row_);
    if (begin_ < end_)
      first_row_ = r_.at(piece_.from.position + begin_) + features_.origin[ReduceJob::in_x];
  }

  __device__ void meet_rows() {
    constexpr uint32_t rows = packs_in_flight<Bits> / (n == 16 ? 2 : 1);
    const Bits* from = first_row_ + (row_ - begin_) * row_stride();
    if (!r_.is_wide || features_.count < n) {
      return leaders_.meet(r_.ordering,
                           load_strided<n>(from, feature_stride(ReduceJob::in_x), features_.count),
                           row_++);
    }
    Pack<Bits, n> packs[rows];
#pragma unroll
    for (uint32_t i = 0; i < rows; ++i) {
      packs[i] = load_wide<n, Access::non_temporal>(from);
      if (row_ + i + 1 < end_) from += row_stride();  // seeing the last row again changes nothing
    }
#pragma unroll
    for (uint32_t i = 0; i < rows; ++i) leaders_.meet(r_.ordering, packs[i], row_ + i);
    row_ += rows;
    row_ = min_of(row_, end_);
  }

  __device__ void keep_head() {
    head_is_empty_ = begin_ == end_;
#pragma unroll
    for (int i = 0; i < n; ++i) {
      shared().key[i][threadIdx.x] = leaders_.key[i];
      shared().row[i][threadIdx.x] = leaders_.row[i];
    }
  }

  __device__ void write(int64_t segment) {
    using enum ReduceJob::Operand;
    const Offsets slot = r_.job.slots.offsets(segment);
    const int64_t base = piece_.from.position - r_.index_base(segment);
#pragma unroll 1
    for (int i = 0; i < features_.count; ++i) {
      const uint32_t row = leaders_.pop().row;
      const int64_t within = (row - begin_) * row_stride() + i * feature_stride(in_x);
      r_.write(slot[in_values] + features_.origin[in_values] + i * feature_stride(in_values),
               slot[in_indices] + features_.origin[in_indices] + i * feature_stride(in_indices),
               base + row, begin_ < end_ ? first_row_ + within : nullptr);
    }
  }

  const Reduction<Bits>& r_;
  Features<Bits> features_;
  Share piece_;
  Leaders<Bits> leaders_;
  const Bits* first_row_ = nullptr;
  uint32_t begin_ = 0;
  uint32_t row_ = 0;
  uint32_t end_ = 0;
  bool head_is_empty_ = true;
};

/// It holds a row of leaders in registers, and another in shared memory, so fewer blocks fit.
template <class Bits>
__global__ __launch_bounds__(tuning::workgroup_size) void reduce_features_kernel(
    const Reduction<Bits> r, int64_t first_block) {
  const int64_t block = first_block + blockIdx.x;
  const int64_t share_index = block / r.feature_tiles;
  const int64_t tile = block - share_index * r.feature_tiles;
  const Worker worker(r.lane_bits);
  const Features<Bits> features(r, tile * worker.lanes + worker.lane);

  const MergePath path(r.job.segments);
  const auto step = [&](int index) {
    return path.cut(share_index * worker.count + index, r.shares * worker.count, 1);
  };
  const PathPoint from = find_together(path, r.job.segments, step(0));
  const Share share{from, find_together(path, r.job.segments, step(worker.count))};
  const auto cut = [&](int index) {
    // Among bad offsets, a search might miss the share's own ends, and leave a carry unwritten.
    const int64_t low = index == worker.count ? share.to.segment : share.from.segment;
    return path.find(step(index), low, index == 0 ? low : share.to.segment);
  };
  const Share piece = between(cut(worker.index), cut(worker.index + 1));

  FeatureWalk<Bits> walk(r, features, piece);
  walk.run();

  // The workers before this one that stopped in the same segment.
  __shared__ int64_t open_segments[tuning::workgroup_size];
  if (worker.lane == 0) open_segments[worker.index] = piece.to.segment;
  __syncthreads();
  int reach = 0;
  for (int distance = 1; distance <= worker.index; distance *= 2) {
    if (open_segments[worker.index - distance] == piece.to.segment) reach = distance;
  }

#pragma unroll 1
  for (int i = 0; i < features.n && i < r.job.features.axis[0].extent; ++i) {
    const Worker::Scanned tails = worker.scan(walk.next_tail(), reach);
    if (i >= features.count) continue;
    const int64_t carry = share_index * r.feature_count + features.first + i;
    if (worker.is_last() && r.shares > 1) r.carries.tail[carry] = tails.own;
    if (piece.from.segment == piece.to.segment) continue;
    const Candidate winner = better(tails.previous, walk.head(i));
    if (r.is_handed_on(piece.from.segment, share)) {
      r.carries.head[carry] = winner;
    } else {
      Offsets feature = features.origin;
      for (int k = 0; k < max_operands; ++k) feature[k] += i * r.job.features.axis[0].stride[k];
      r.write(piece.from.segment, feature, winner.position);
    }
  }
  if (threadIdx.x == 0 && tile == 0 && r.shares > 1)
    r.carries.open_segment[share_index] = share.to.segment;
}

}  // namespace nan8::gpu_backend
