/// Copies between strided memory and dense buffers.
#pragma once

#include <cstdint>

#include "nan8/nan8.h"

namespace nan8::cpu_backend {

/// Strides are in elements.
struct StridedMatrix {
  void* data;
  int64_t row_stride;
  int64_t column_stride;
  bool non_temporal = false;  ///< whether a transposition may write it with non-temporal stores
};

using StridedCopy = void (*)(StridedMatrix to, StridedMatrix from, int64_t rows, int64_t columns,
                             int element_bytes);

/// The copy that was compiled for the context's instruction set.
StridedCopy strided_copier(const nan8_context& context);

}  // namespace nan8::cpu_backend
