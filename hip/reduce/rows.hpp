/// Reduces segments that have one length and no features: the rows of a matrix, or a whole array.
///
/// A group of lanes takes a row, and each lane takes every `lanes`-th pack of it. The policy covers
/// all sizes: 8 lanes with a pack each for a router's 64 scores, or a workgroup for each chunk of a
/// row of logits.
#pragma once

#include "hip/reduce/reduction.hpp"
#include "hip/reduce/tuning.hpp"

namespace nan8::gpu_backend {

struct RowPolicy {
  int32_t lane_bits;  ///< a group has 2^lane_bits lanes
  int32_t packs_per_lane;
  int32_t skew_mask;  ///< 0, or a pack's size less one to start the packs on aligned addresses
  int32_t chunks;     ///< of each row; with more than one, each leaves a carry
};

/// A reader loads the pack that begins `at` elements after the row's element `origin`. This one
/// needs contiguous rows that are at least a pack long.
template <class Bits, class Index, Access How>
class DenseRowReader {
  static constexpr int n = pack_size<Bits>;

 public:
  __device__ DenseRowReader(const Reduction<Bits, Index>& r, Index, Index row_offset, Index origin)
      : r_(r), origin_(row_offset + origin) {}

  __device__ Index offset_of(uint32_t at) const { return origin_ + Index(at); }

  __device__ Pack<Bits, n> load(uint32_t at) const {
    const Bits* from = r_.element(r_.x(), offset_of(at));
    if (allows_wide_access(reinterpret_cast<uintptr_t>(from), tuning::pack_bytes))
      return load_wide<n, How>(from);
    return load_strided<n>(from, 1, n);
  }

 private:
  const Reduction<Bits, Index>& r_;
  Index origin_;
};

/// The reader for any layout. A row shorter than a pack repeats its last element, which can't win.
template <class Bits>
class StridedRowReader {
  static constexpr int n = pack_size<Bits>;

 public:
  __device__ StridedRowReader(const Reduction<Bits, int64_t>& r, int64_t row, int64_t,
                              int64_t origin)
      : r_(r), origin_(row * r.segments.length + origin) {}

  __device__ int64_t offset_of(uint32_t at) const { return r_.plain_offset_of(origin_ + at); }

  __device__ Pack<Bits, n> load(uint32_t at) const {
    const Axes& line = r_.job.line;
    const int64_t stride = line.axis[0].stride[ReduceJob::in_x];
    const int count = int(min_of<int64_t>(r_.segments.length, n));
    if (line.run_from(origin_ + at) >= count) {
      const Bits* from = r_.x() + offset_of(at);
      if (stride == 1 && count == n &&
          allows_wide_access(reinterpret_cast<uintptr_t>(from), tuning::pack_bytes)) {
        return load_wide<n, Access::cached>(from);
      }
      return load_strided<n>(from, stride, count);
    }
    const uint32_t last = at + count - 1;
    return gather<n, Bits>([&] { return r_.x() + offset_of(min_of(at++, last)); });
  }

 private:
  const Reduction<Bits, int64_t>& r_;
  int64_t origin_;
};

/// One lane's best among `count` packs that lie `stride` elements apart, from `first` on. Packs
/// that would stick out of the row are moved into [0, `last`]; to see an element twice is harmless.
template <class Bits, class Reader>
__device__ inline Leader<Bits> search_packs(const Keys<Bits>& keys, const Reader& reader, int first,
                                            int stride, int count, int last) {
  constexpr int batch = packs_in_flight<Bits>;
  const auto inside = [last](int at) { return uint32_t(min_of(max_of(at, 0), last)); };
  auto best = Leader<Bits>::starting_at(inside(first));
  do {
    Pack<Bits, pack_size<Bits>> packs[batch];
    for_first<batch>(count, [&](int i) { packs[i] = reader.load(inside(first + i * stride)); });
    for_first<batch>(count,
                     [&](int i) { best.meet(keys.of(packs[i]), inside(first + i * stride)); });
    first += batch * stride;
    count -= batch;
  } while (count > 0);
  return best;
}

/// The grid's x runs over rows from `first_row` on, and its y over chunks.
template <class Bits, class Index, class Reader>
__global__ __launch_bounds__(tuning::workgroup_size) void reduce_rows_kernel(
    const RowPolicy policy, const Index first_row, const Reduction<Bits, Index> r) {
  constexpr int n = pack_size<Bits>;
  const int lanes = 1 << policy.lane_bits;
  const int lane = int(threadIdx.x) & (lanes - 1);

  // Groups beyond the last row repeat it, since every lane has to take part in a reduction.
  const auto group = int((blockIdx.x * tuning::workgroup_size + threadIdx.x) >> policy.lane_bits);
  const Index row = min_of<Index>(first_row + group, r.segments.count - 1);
  const auto offsets = r.offsets_in(r.job.results, row);

  // Positions count from two packs before the chunk, since a pack may move back twice: to an
  // aligned address, and to end with the row.
  const int lead = blockIdx.y > 0 ? 2 * n : 0;
  const Index origin = Index(blockIdx.y) * (policy.packs_per_lane * lanes * n) - lead;
  const int last =
      int(min_of<Index>(max_of<Index>(r.segments.length - n - origin, 0), tuning::longest_chunk));
  const int skew = (skew_of<n>(r.x()) + int(offsets[ReduceJob::in_x] & (n - 1))) & policy.skew_mask;

  const Reader reader(r, row, offsets[ReduceJob::in_x], origin);
  Leader<Bits> best = search_packs(r.keys.for_a_loop(), reader, lead - skew + lane * n, lanes * n,
                                   policy.packs_per_lane, last);
  best = agree_on_best(best, lanes);
  if (lane != 0) return;

  const Index index = origin + Index(best.at);
  if (policy.chunks > 1) {
    r.carries.tails[row * policy.chunks + blockIdx.y] = {best.key, row * r.segments.length + index};
    return;
  }
  r.write_index(offsets, index);
  if (r.job.values != nullptr)
    r.write_value(offsets, r.value_of(best.key, [&] { return reader.offset_of(best.at); }));
}

}  // namespace nan8::gpu_backend
