/// A batch is some consecutive segments, each contiguous in memory, that go through a reduction
/// together: their bounds are found, then their winners, and then their results are written. Each
/// of those is a loop without branches, and the compiler vectorizes most of them.
#pragma once

#include <hwy/base.h>

#include <algorithm>
#include <span>

#include "host/cpu/reduce/tuning.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8::cpu_backend {

/// The functions are inlined so that they are compiled for their caller's instruction set.
struct SegmentBatch {
  static constexpr int64_t capacity = tuning::segment_batch;

  int64_t first;  ///< the number of its first segment
  int64_t count;
  int64_t offset[capacity + 1];  ///< where each starts in `x`
  int64_t length[capacity];
  int64_t index[capacity];  ///< of each winner within its segment; -1 while there is none

  HWY_INLINE SegmentBatch(const ReduceJob& job, int64_t first, int64_t count)
      : first(first), count(count) {
    if (job.segments.is_ragged()) {
      read_offsets(job.segments);
      return;
    }
    const int64_t origin = job.results.offsets(first)[ReduceJob::in_x];
    const int64_t stride = job.results.axis[0].stride[ReduceJob::in_x];
    for (int64_t i = 0; i < count; ++i) offset[i] = origin + i * stride;
    std::fill_n(length, count, job.segments.length);
  }

  /// Lists, in `numbers`, the segments that have elements but no winner yet.
  HWY_INLINE std::span<const int32_t> list_left_over(int32_t* numbers) const {
    const int64_t segments = count;
    size_t total = 0;
    for (int32_t i = 0; i < segments; ++i) {
      numbers[total] = i;
      total += int64_t{index[i] < 0} & int64_t{length[i] > 0};
    }
    return {numbers, total};
  }

 private:
  /// The call has checked the offsets, but another thread may have rewritten them since. So this
  /// copy is checked again, and if it is bad the batch's segments count as empty.
  HWY_INLINE void read_offsets(const Segments segments) {
    const int64_t from = first;
    const int64_t n = count;
    for (int64_t i = 0; i < n; ++i) offset[i] = segments.offset(from + i);
    const int64_t end = segments.offset(from + n);
    offset[n] = end;
    int64_t signs = end;
    for (int64_t i = 0; i < n; ++i) {
      length[i] = int64_t(uint64_t(offset[i + 1]) - uint64_t(offset[i]));
      signs |= offset[i] | length[i];
    }
    if (signs < 0 || end > segments.positions) {
      std::fill_n(offset, n, 0);
      std::fill_n(length, n, 0);
    }
  }
};

}  // namespace nan8::cpu_backend
