/// Where the rows that a call gathers are, for a window of positions that moves along the line.
///
/// The search reads whole vectors from each address. So a row that is strided, or whose last vector
/// would reach past `x`, is copied, and its address is the copy's.
#pragma once

#include <algorithm>

#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/runtime/strided_copy.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8::cpu_backend {

template <class Bits>
class RowAddresses {
 public:
  /// A row is read up to `reach` elements from its start. The window has `length` positions.
  RowAddresses(const ReduceJob& job, StridedCopy copy, Scratch& scratch, int64_t reach,
               int64_t length)
      : job_(job),
        copy_(copy),
        reach_(reach),
        length_(length),
        addresses_(scratch.take<const Bits*>(length)),
        copies_(scratch.take<Bits>(std::min(length, job.segments.positions) * reach)) {}

  /// From now on a row is the `columns` features that start `origin` into a row of `x`.
  void move_to(int64_t origin, int64_t columns, int64_t padded_columns) {
    origin_ = origin;
    columns_ = columns;
    const bool is_strided = columns > 1 && column_stride() != 1;
    last_in_place_ = is_strided ? INT64_MIN : job_.x_limit - padded_columns;
    begin_ = end_ = 0;
  }

  /// Those of `count` positions from `first` on. Any that are past the line's end get some row's.
  HWY_INLINE const Bits* const* from(int64_t first, int64_t count) {
    if (first < begin_ || first + count > end_) move_window(first);
    return addresses_ + (first - begin_);
  }

 private:
  int64_t column_stride() const { return job_.features.axis[0].stride[ReduceJob::in_x]; }

  /// Inlined, so that it is vectorized for its caller's instruction set.
  HWY_INLINE void move_window(int64_t first) {
    begin_ = first;
    end_ = first + length_;
    const GatheredRows gathered = job_.gathered;
    const Bits* x = static_cast<const Bits*>(job_.x);
    const int64_t stride = job_.line.axis[0].stride[ReduceJob::in_x];
    const int64_t count = std::min(length_, job_.segments.positions - first);
    const int64_t origin = origin_;
    const Bits** HWY_RESTRICT addresses = addresses_;
    for (int64_t i = 0; i < count; ++i) {
      // A row after the last segment is unchecked, and another thread may have rewritten any.
      const auto given = uint64_t(gathered.rows[(first + i) * gathered.stride]);
      addresses[i] = x + (origin + int64_t(std::min(given, uint64_t(gathered.count - 1))) * stride);
    }
    if (origin + std::max<int64_t>((gathered.count - 1) * stride, 0) > last_in_place_) {
      for (int64_t i = 0; i < count; ++i) {
        if (addresses[i] - x > last_in_place_) addresses[i] = copy_row(addresses[i], i);
      }
    }
    std::fill(addresses + count, addresses + length_, addresses[0]);
  }

  HWY_NOINLINE const Bits* copy_row(const Bits* row, int64_t slot) const {
    Bits* copy = copies_ + slot * reach_;
    copy_({copy, 0, 1}, {const_cast<Bits*>(row), 0, column_stride()}, 1, columns_, sizeof(Bits));
    return copy;
  }

  const ReduceJob& job_;
  StridedCopy copy_;
  int64_t reach_;
  int64_t length_;
  const Bits** addresses_;
  Bits* copies_;
  int64_t origin_ = 0;
  int64_t columns_ = 0;
  int64_t last_in_place_ = 0;  // the highest offset of a row that needs no copy
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

}  // namespace nan8::cpu_backend
