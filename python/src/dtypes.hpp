/// What the binding needs to know about a nan8_dtype, all of it from the library's table of
/// formats.
#pragma once

#include "nan8/rules/format.hpp"
#include "python/src/errors.hpp"

namespace nan8::python {

/// The name that NumPy, ml_dtypes and PyTorch all use, or null past the last type.
inline const char* name_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).name; }

inline int bytes_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).bytes(); }

/// In the order of nan8_dtype, from 1.
inline nb::list dtype_names() {
  nb::list names;
  for (nan8_dtype dtype = 1; name_of(dtype) != nullptr; ++dtype) names.append(name_of(dtype));
  return names;
}

}  // namespace nan8::python
