/// Copies between strided memory and dense buffers.
#pragma once

#include <cstdint>

#include "nan8/nan8.h"

namespace nan8::cpu_backend {

/// Strides are in elements.
struct Rectangle {
  void* data;
  int64_t row_stride;
  int64_t column_stride;
  bool stream = false;  ///< whether a transposition may write it with non-temporal stores
};

using CopyRectangle = void (*)(Rectangle to, Rectangle from, int64_t rows, int64_t columns,
                               int element_bytes);

CopyRectangle rectangle_copier(const nan8_context& context);

}  // namespace nan8::cpu_backend
