/// Turns a type that is known at run time into a template argument.
#pragma once

#include <cstdint>

#include "nan8/types.hpp"

namespace nan8 {

/// These throw. A call whose type no kernel was built for must fail, and not just write nothing.
[[noreturn]] void refuse_unlisted_type(DType type);
[[noreturn]] void refuse_unlisted_width(int bytes);

/// Calls `f` with a value of the unsigned type that has this many bytes.
template <class F>
void with_width(int bytes, F&& f) {
  switch (bytes) {
    case 1: return f(uint8_t{});
    case 2: return f(uint16_t{});
    case 4: return f(uint32_t{});
    case 8: return f(uint64_t{});
    default: refuse_unlisted_width(bytes);
  }
}

/// Calls `f` with a value of the one of `Types` that has this dtype.
template <class... Types, class F>
void with_type(DType type, F&& f) {
  ((type == dtype_of<Types> ? f(Types{}) : void()), ...);
}

template <class F>
void with_fp8_type(DType type, F&& f) {
  with_type<float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz>(type, f);
}

template <class F>
void with_wide_float_type(DType type, F&& f) {
  with_type<float, bfloat16, float16, double>(type, f);
}

template <class F>
void with_float_type(DType type, F&& f) {
  with_type<float, bfloat16, float16, double, float8_e4m3fn, float8_e5m2, float8_e4m3fnuz,
            float8_e5m2fnuz>(type, f);
}

}  // namespace nan8
