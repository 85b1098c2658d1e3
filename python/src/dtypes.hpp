/// What the binding needs to know about a nan8_dtype, all of it from the library's table of
/// formats.
#pragma once

#include "nan8/rules/format.hpp"
#include "python/src/errors.hpp"

namespace nan8::python {

/// The name that NumPy, ml_dtypes and PyTorch all use, or null past the last type.
inline const char* name_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).name; }

inline int bytes_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).bytes(); }

/// What a library holds a type as, if it lacks that. Every library has the types that give 0.
inline nan8_dtype stand_in_for(nan8_dtype dtype) {
  if (dtype == NAN8_BFLOAT16) return NAN8_UINT16;
  return std::string_view(name_of(dtype)).starts_with("float") && bytes_of(dtype) == 1 ? NAN8_UINT8
                                                                                       : 0;
}

/// In the order of nan8_dtype, from 1.
inline nb::list dtype_names() {
  nb::list names;
  for (nan8_dtype dtype = 1; name_of(dtype) != nullptr; ++dtype) names.append(name_of(dtype));
  return names;
}

}  // namespace nan8::python
