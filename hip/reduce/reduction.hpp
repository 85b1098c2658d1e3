/// What the reduction kernels share: their argument, their results and their split of the work.
#pragma once

#include "hip/runtime/memory.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8::gpu_backend {

/// The workspace. A share leaves here what it found in the two segments that it may have only
/// part of: the first that it ends, and the one still open. Nothing is read before it is written.
struct Carries {
  int64_t* open_segment;  ///< [share]
  Candidate* head;        ///< [share][feature]
  Candidate* tail;        ///< [share][feature]
};

template <class Bits>
struct Reduction {
  ReduceJob job;
  rules::Ordering<Bits> ordering;
  rules::Quiet<Bits> value_guard;
  int64_t feature_count;
  int64_t shares;
  Carries carries;
  int lane_bits;          ///< 2^lane_bits neighbouring lanes take different features of one row
  int64_t feature_tiles;  ///< and this many blocks take the same rows
  Flag is_wide;           ///< whether a whole pack of features is a single access

  __device__ const Bits* at(int64_t position) const {
    return static_cast<const Bits*>(job.x) + job.line.offsets(position)[ReduceJob::in_x];
  }

  /// Whether this is the segment that a second kernel finishes for the share.
  __device__ bool is_handed_on(int64_t segment, const Share& share) const {
    return shares > 1 && segment == share.from.segment;
  }

  __device__ void check_offsets(int64_t segment) const {
    if (job.bad_offsets != nullptr && !job.segments.is_valid(segment)) *job.bad_offsets = 1;
  }

  /// `winner` is null for an empty segment.
  __device__ void write(int64_t value_slot, int64_t index_slot, int64_t index,
                        const Bits* winner) const {
    if (job.values != nullptr) {
      static_cast<Bits*>(job.values)[value_slot] =
          winner != nullptr ? value_guard(*winner) : Bits(job.empty);
    }
    if (winner == nullptr) index = -1;
    if (job.index_bytes == 8) static_cast<int64_t*>(job.indices)[index_slot] = index;
    if (job.index_bytes == 4) static_cast<int32_t*>(job.indices)[index_slot] = int32_t(index);
  }

  __device__ int64_t index_base(int64_t segment) const {
    return job.absolute ? 0 : job.segments.start(segment);
  }

  __device__ void write(int64_t segment, const Offsets& feature, int64_t position) const {
    const Offsets slot = job.slots.offsets(segment);
    write(slot[ReduceJob::in_values] + feature[ReduceJob::in_values],
          slot[ReduceJob::in_indices] + feature[ReduceJob::in_indices],
          position - index_base(segment),
          position == Candidate::nowhere ? nullptr : at(position) + feature[ReduceJob::in_x]);
  }
};

/// Path::find by the whole block, which tries a segment per thread in each round.
__device__ inline PathPoint find_together(const MergePath& path, const Segments& segments,
                                          int64_t step) {
  int64_t low = 0;
  int64_t high = segments.count;
  if (!segments.is_ragged()) return path.find(step, low, high);
  while (low < high) {
    const int64_t gap = divide_up(high - low, tuning::workgroup_size);
    const int64_t probe = low + (threadIdx.x + 1) * gap - 1;
    low += gap * platform::count_votes(probe < high && path.ends_before(probe, step));
    high = min_of(high, low + gap - 1);
  }
  return path.point(step, low);
}

__device__ inline Share between(PathPoint from, PathPoint to) {
  to.position = max_of(to.position, from.position);  // only bad offsets make a difference
  return {from, to};
}

}  // namespace nan8::gpu_backend
