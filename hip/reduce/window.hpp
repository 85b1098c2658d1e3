/// A block's search of a window of the line that holds any number of segments.
///
/// Each lane takes neighbouring elements and marks its records: the elements that beat all before
/// them in their segment. A block scan tells each lane the best that its first segment had before
/// it. Any range's winner is then its last record, or that.
#pragma once

#include "hip/reduce/reduction.hpp"

namespace nan8::gpu_backend {

template <class Bits>
class Window {
  static constexpr int n = pack_size<Bits>;
  static constexpr int per_lane = min_of(tuning::bytes_in_flight / int{sizeof(Bits)}, 32);

 public:
  static constexpr int size = tuning::workgroup_size * per_lane;

  /// The window begins at `from` and ends no later than `limit`.
  __device__ Window(const Reduction<Bits>& r, PathPoint from, PathPoint limit)
      : r_(r), from_(from), limit_(limit) {
    skew_ = from.position < limit.position && is_contiguous() ? skew_of<n>(r.at(from.position)) : 0;
    base_ = from.position - skew_;
    stop_ = int(min_of<int64_t>(limit.position - base_, size));
    past_the_window_ = min_of(limit.position, stop() + 1);

    Pack<Bits, n> packs[per_lane / n];
    load(packs);
    const uint32_t starts = mark_starts();
    find_records(packs, starts);
  }

  /// How many segments end in the window.
  __device__ int64_t ended() const { return ended_; }
  __device__ int64_t stop() const { return base_ + stop_; }

  /// The winner among a segment's elements in the window.
  __device__ Candidate best_of(int64_t segment) const {
    const int begin = segment == from_.segment ? skew_ : min_of(local_end(segment - 1), stop_);
    const int end = segment == limit_.segment ? stop_ : min_of(local_end(segment), stop_);
    if (end <= begin) return {};
    const int lane = (end - 1) / per_lane;
    const uint32_t records = shared().records[lane] & ((2U << ((end - 1) % per_lane)) - 1);
    const int last_record = lane * per_lane + 31 - __clz(int(records));
    const Key key = r_.ordering.key(*r_.at(base_ + last_record));
    const Leader before = shared().before[lane];
    if (begin < lane * per_lane && before.key >= key) return {before.key, base_ + before.at()};
    return {key, base_ + last_record};
  }

 private:
  using Key = std::conditional_t<sizeof(Bits) == 8, int64_t, int32_t>;

  /// The best of the last segment in a range of lanes.
  struct Leader {
    static constexpr int segment_starts = 1 << 30;

    Key key;
    Key at_and_flag;

    __device__ int at() const { return int(at_and_flag) & ~segment_starts; }
    __device__ Leader followed_by(Leader later) const {
      if ((later.at_and_flag & segment_starts) != 0) return later;
      if (later.key <= key) return *this;
      return {later.key, later.at_and_flag | (at_and_flag & segment_starts)};
    }
  };

  struct Shared {
    uint32_t starts[tuning::workgroup_size];
    uint32_t records[tuning::workgroup_size];
    Leader before[tuning::workgroup_size];
  };

  static __device__ Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }

  __device__ bool is_contiguous() const { return r_.job.line.axis[0].stride[ReduceJob::in_x] == 1; }

  /// Anything past the window counts as one past it.
  __device__ int local_end(int64_t segment) const {
    const int64_t end = max_of(r_.job.segments.offset(segment + 1), from_.position);
    return int(min_of(end, past_the_window_) - base_);
  }

  /// Elements outside the window are never asked about, so they may be anything on the line.
  __device__ void load(Pack<Bits, n>* packs) const {
    const Axes& line = r_.job.line;
    const int64_t first = base_ + int(threadIdx.x) * per_lane;
    const int64_t last = stop() - 1;
    if (first > last || stop_ == skew_) {
#pragma unroll
      for (int p = 0; p < per_lane / n; ++p) packs[p] = {};
      return;
    }
    int64_t position = max_of(first, int64_t{0});
    const Bits* from = r_.at(position);
    int64_t run = line.run_from(position);
    if (is_contiguous() && first >= 0 && run >= per_lane &&
        allows_wide_access(reinterpret_cast<uintptr_t>(from), n * sizeof(Bits))) {
#pragma unroll
      for (int p = 0; p < per_lane / n; ++p) packs[p] = load_wide<n, Access::cached>(from + p * n);
      return;
    }
    int64_t place = first;
    const Pack<Bits, per_lane> all = gather<per_lane, Bits>([&] {
      const Bits* element = from;
      if (place++ >= 0 && position < last) {
        ++position;
        from += line.axis[0].stride[ReduceJob::in_x];
        if (--run == 0) {
          from = r_.at(position);
          run = line.axis[0].extent;
        }
      }
      return element;
    });
#pragma unroll
    for (int q = 0; q < per_lane / 4; ++q) packs[q / (n / 4)].set_quad(q % (n / 4), all.quad(q));
  }

  /// Returns a bit for each of this lane's elements that starts a segment.
  __device__ uint32_t mark_starts() {
    uint32_t* starts = shared().starts;
    starts[threadIdx.x] = threadIdx.x == 0 ? 1U << skew_ : 0;
    __syncthreads();
    for (int found = tuning::workgroup_size; found == tuning::workgroup_size; ended_ += found) {
      const int64_t segment = from_.segment + ended_ + threadIdx.x;
      const int end = segment < limit_.segment ? local_end(segment) : stop_ + 1;
      if (end < stop_) atomicOr(&starts[end / per_lane], 1U << (end % per_lane));
      found = platform::count_votes(end <= stop_);
    }
    return starts[threadIdx.x];
  }

  __device__ void find_records(const Pack<Bits, n>* packs, uint32_t starts) const {
    uint32_t records = 0;
    Key best = 0;
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      const Key key = r_.ordering.key(packs[i / n].bits(i % n));
      if (i == 0 || ((starts >> i) & 1) != 0 || key > best) {
        best = key;
        records |= 1U << i;
      }
    }
    const int at = int(threadIdx.x) * per_lane + 31 - __clz(int(records));
    const Leader own{best, at | (starts != 0 ? Leader::segment_starts : 0)};
    shared().before[threadIdx.x] = platform::workgroup_exclusive_scan(
        own, Leader{}, [](Leader earlier, Leader later) { return earlier.followed_by(later); });
    shared().records[threadIdx.x] = records;
    __syncthreads();
  }

  const Reduction<Bits>& r_;
  PathPoint from_;
  PathPoint limit_;
  int skew_;      // the loads begin this far before `from_`, where they are aligned
  int64_t base_;  // the position that local places count from
  int stop_;
  int64_t past_the_window_;
  int64_t ended_ = 0;
};

}  // namespace nan8::gpu_backend
