/// Where on the merge path a wave's work begins, and the check of the offsets that define the path.
#pragma once

#include "hip/reduce/reduction.hpp"

namespace nan8::gpu_backend {

/// How many segments end before `step`, given that `low` do and that at most 2^`range_bits` more
/// can. Each lane tries one segment, so a round, which is one trip to memory, settles six bits.
template <class Index>
__device__ inline Index count_ends_before(const MergePath<Index>& path, Index step, Index low,
                                          int range_bits) {
  constexpr int bits_per_round = bits_for(wave::size);
  int shift = range_bits;
  do {
    shift = max_of(shift - bits_per_round, 0);
    const Index segment = low - 1 + (Index{wave::lane() + 1} << shift);
    const Index last = path.segment_count() - 1;
    const bool has_ended = (path.step_of_end(min_of(segment, last)) < step) & (segment <= last);
    low += Index{wave::count(has_ended)} << shift;
  } while (shift > 0);
  return low;
}

/// Sets the caller's flag if any offset or gathered row is bad. The kernels may skip segments among
/// bad offsets, so this doesn't follow the path: the grid's threads take the segments in turn.
__device__ inline void check_offsets(const ReduceJob& job, int64_t thread, int64_t threads) {
  if (job.bad_offsets == nullptr) return;
  for (int64_t segment = thread; segment < job.segments.count; segment += threads) {
    if (!job.segments.is_valid(segment)) *job.bad_offsets = 1;
  }
  const GatheredRows& gathered = job.gathered;
  if (!gathered.rows) return;
  const int64_t end = job.segments.start(job.segments.count);
  for (int64_t at = job.segments.start(0) + thread; at < end; at += threads) {
    if (uint64_t(gathered.rows[at * gathered.stride]) >= uint64_t(gathered.count))
      *job.bad_offsets = 1;
  }
}

}  // namespace nan8::gpu_backend
