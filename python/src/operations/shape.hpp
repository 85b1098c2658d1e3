/// The extents of a tensor, as a view of someone else's array of them.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "nan8/nan8.h"

namespace nan8::binding {

using Shape = std::span<const int64_t>;
using Extents = std::array<int64_t, NAN8_MAX_RANK>;

inline Shape shape_of(const nan8_tensor& x) { return {x.shape, size_t(x.rank)}; }

/// Unsigned, so that a shape too large for nan8 wraps harmlessly before it is refused.
inline uint64_t size_of(Shape shape) {
  uint64_t elements = 1;
  for (const int64_t extent : shape) elements *= extent;
  return elements;
}

inline Extents row_major_strides(Shape shape) {
  Extents strides{};
  uint64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    strides[i] = int64_t(stride);
    stride *= std::max<int64_t>(shape[i], 1);
  }
  return strides;
}

inline bool is_row_major(const nan8_tensor& x) {
  uint64_t stride = 1;
  for (int i = x.rank; x.strides != nullptr && i-- > 0;) {
    if (x.strides[i] != int64_t(stride)) return false;
    stride *= std::max<int64_t>(x.shape[i], 1);
  }
  return true;
}

}  // namespace nan8::binding
