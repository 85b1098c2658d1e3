/// Turns a type that is known at run time into a template argument.
#pragma once

#include <cstdint>
#include <exception>

#include "nan8/types.hpp"

namespace nan8 {

/// Thrown for a type that passed a call's checks but has no kernel, so that the call fails rather
/// than writing nothing. The type is `none` where only its width was known.
struct UnlistedType : std::exception {
  DType type;

  explicit UnlistedType(DType type) : type(type) {}
};

/// Calls `f` with a value of the unsigned type that has this many bytes.
template <class F>
void with_width(int bytes, F&& f) {
  switch (bytes) {
    case 1: return f(uint8_t{});
    case 2: return f(uint16_t{});
    case 4: return f(uint32_t{});
    case 8: return f(uint64_t{});
    default: throw UnlistedType(DType::none);
  }
}

/// Calls `f` with a value of the one of `Types` that has this dtype.
template <class... Types, class F>
void with_type(DType type, F&& f) {
  if (((type != dtype_of<Types>) && ...)) throw UnlistedType(type);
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
