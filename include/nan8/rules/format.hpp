/// What the bits of each element type mean. No bias, mask or NaN code appears anywhere else.
#pragma once

#include <cstdint>

#include "nan8/rules/by_value.hpp"
#include "nan8/types.hpp"

namespace nan8::rules {

enum class Encoding : uint8_t {
  ieee,      ///< the top exponent holds Inf and the NaNs
  top_nan,   ///< no Inf; the top magnitude alone is NaN
  zero_nan,  ///< no Inf; the code of -0 is the only NaN
  signed_integer,
  unsigned_integer,
};

struct Format {
  const char* name = nullptr;
  int bits = 0;
  Encoding encoding = Encoding::unsigned_integer;
  int mantissa_bits = 0;
  int bias = 0;

  constexpr int bytes() const { return bits / 8; }
  constexpr bool is_float() const { return encoding <= Encoding::zero_nan; }
  constexpr bool has_infinity() const { return encoding == Encoding::ieee; }
  constexpr bool has_negative_zero() const { return encoding <= Encoding::top_nan; }

  constexpr uint64_t sign() const { return uint64_t{1} << (bits - 1); }
  constexpr uint64_t magnitude_mask() const { return sign() - 1; }
  constexpr uint64_t all_bits() const { return sign() | magnitude_mask(); }
  constexpr uint64_t smallest_normal() const { return uint64_t{1} << mantissa_bits; }

  /// The code of the largest finite value.
  constexpr uint64_t largest() const {
    if (encoding == Encoding::ieee) return magnitude_mask() - smallest_normal();
    if (encoding == Encoding::top_nan) return magnitude_mask() - 1;
    return encoding == Encoding::unsigned_integer ? all_bits() : magnitude_mask();
  }

  /// The codes at the two ends of the number line: the infinities, where there are any.
  constexpr uint64_t highest() const { return largest() + (has_infinity() ? 1 : 0); }
  constexpr uint64_t lowest() const {
    if (is_float()) return sign() | highest();
    return encoding == Encoding::signed_integer ? sign() : 0;
  }

  /// The NaN that nan8 writes: quiet, positive and without payload.
  constexpr uint64_t nan() const {
    return largest() + 1 + (has_infinity() ? smallest_normal() / 2 : 0);
  }
};

/// An unknown dtype gives a format without a name.
constexpr Format format_of(DType type) {
  using enum Encoding;
  // clang-format off
  switch (type) {
    case DType::float64:         return {"float64",         64, ieee,     52, 1023};
    case DType::float32:         return {"float32",         32, ieee,     23, 127};
    case DType::float16:         return {"float16",         16, ieee,     10, 15};
    case DType::bfloat16:        return {"bfloat16",        16, ieee,     7,  127};
    case DType::float8_e4m3fn:   return {"float8_e4m3fn",   8,  top_nan,  3,  7};
    case DType::float8_e5m2:     return {"float8_e5m2",     8,  ieee,     2,  15};
    case DType::float8_e4m3fnuz: return {"float8_e4m3fnuz", 8,  zero_nan, 3,  8};
    case DType::float8_e5m2fnuz: return {"float8_e5m2fnuz", 8,  zero_nan, 2,  16};
    case DType::int8:            return {"int8",            8,  signed_integer};
    case DType::int16:           return {"int16",           16, signed_integer};
    case DType::int32:           return {"int32",           32, signed_integer};
    case DType::int64:           return {"int64",           64, signed_integer};
    case DType::uint8:           return {"uint8",           8,  unsigned_integer};
    case DType::uint16:          return {"uint16",          16, unsigned_integer};
    case DType::uint32:          return {"uint32",          32, unsigned_integer};
    case DType::uint64:          return {"uint64",          64, unsigned_integer};
    case DType::boolean:         return {"bool",            8,  unsigned_integer};
    case DType::float8_e8m0fnu:  return {"float8_e8m0fnu",  8,  unsigned_integer};  // see scaling.hpp
    case DType::none:            break;
  }
  // clang-format on
  return {};
}

}  // namespace nan8::rules
