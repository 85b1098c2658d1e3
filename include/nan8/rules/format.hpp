/// What the bits of each element type mean. A code is an element's bits, read as an unsigned
/// integer, and a magnitude is a float's code without its sign. Every bias, mask and NaN code in
/// nan8 is derived from the table at the end of this file.
#pragma once

#include <cstdint>

#include "nan8/rules/by_value.hpp"
#include "nan8/types.hpp"

namespace nan8::rules {

/// Which codes are special. The order matters to the predicates of Format.
enum class Encoding : uint8_t {
  ieee,          ///< the top exponent holds Inf and the NaNs
  top_nan,       ///< no Inf; the top magnitude alone is NaN
  all_finite,    ///< no Inf and no NaN
  zero_nan,      ///< no Inf; the code of -0 is the only NaN
  power_of_two,  ///< an exponent alone, with no sign and no zero; the top code is NaN
  signed_integer,
  unsigned_integer,
};

struct Format {
  const char* name = nullptr;
  int bits = 0;  ///< that a code uses, which may be fewer than its storage has
  Encoding encoding = Encoding::unsigned_integer;
  int mantissa_bits = 0;
  int bias = 0;

  /// The size of the integer that holds one code, in its low bits.
  constexpr int bytes() const { return (bits + 7) / 8; }

  /// An array's element is at least a byte, so four-bit codes are packed in pairs.
  constexpr int codes_per_element() const { return bits == 4 ? 2 : 1; }

  constexpr bool is_float() const { return encoding <= Encoding::power_of_two; }
  constexpr bool has_nan() const { return is_float() && encoding != Encoding::all_finite; }
  constexpr bool has_infinity() const { return encoding == Encoding::ieee; }
  constexpr bool has_zero() const { return encoding != Encoding::power_of_two; }
  constexpr bool has_negative_zero() const { return encoding <= Encoding::all_finite; }

  /// The bits of a float's code, or of an integer's storage.
  constexpr uint64_t all_bits() const { return low_bits(is_float() ? bits : 8 * bytes()); }

  /// The highest of those, even in an unsigned integer. It is 0 in a float that has no sign.
  constexpr uint64_t sign() const { return all_bits() ^ magnitude_mask(); }

  constexpr uint64_t magnitude_mask() const {
    return encoding == Encoding::power_of_two ? all_bits() : all_bits() >> 1;
  }

  constexpr uint64_t smallest_normal() const { return uint64_t{1} << mantissa_bits; }

  /// The code of the largest finite value.
  constexpr uint64_t largest() const {
    switch (encoding) {
      case Encoding::ieee: return magnitude_mask() - smallest_normal();
      case Encoding::top_nan:
      case Encoding::power_of_two: return magnitude_mask() - 1;
      case Encoding::unsigned_integer: return low_bits(bits);
      default: return magnitude_mask();
    }
  }

  /// The largest finite value lies in [2^n, 2^(n + 1)) for this n.
  constexpr int largest_exponent() const { return int(largest() >> mantissa_bits) - bias; }

  /// The codes at the two ends of the number line: the infinities, where there are any.
  constexpr uint64_t highest() const { return largest() + (has_infinity() ? 1 : 0); }
  constexpr uint64_t lowest() const {
    if (encoding == Encoding::unsigned_integer || encoding == Encoding::power_of_two) return 0;
    return is_float() ? sign() | highest() : sign();
  }

  /// The NaN that nan8 writes, if the format has one: quiet, positive and without payload.
  constexpr uint64_t nan() const {
    return largest() + 1 + (has_infinity() ? smallest_normal() / 2 : 0);
  }

 private:
  static constexpr uint64_t low_bits(int count) { return ~uint64_t{0} >> (64 - count); }
};

/// An unknown dtype gives a format without a name.
constexpr Format format_of(DType type) {
  using enum Encoding;
  // clang-format off
  switch (type) {
    case DType::float64:          return {"float64",          64, ieee,         52, 1023};
    case DType::float32:          return {"float32",          32, ieee,         23, 127};
    case DType::float16:          return {"float16",          16, ieee,         10, 15};
    case DType::bfloat16:         return {"bfloat16",         16, ieee,         7,  127};
    case DType::float8_e4m3fn:    return {"float8_e4m3fn",    8,  top_nan,      3,  7};
    case DType::float8_e5m2:      return {"float8_e5m2",      8,  ieee,         2,  15};
    case DType::float8_e4m3fnuz:  return {"float8_e4m3fnuz",  8,  zero_nan,     3,  8};
    case DType::float8_e5m2fnuz:  return {"float8_e5m2fnuz",  8,  zero_nan,     2,  16};
    case DType::float8_e8m0fnu:   return {"float8_e8m0fnu",   8,  power_of_two, 0,  127};
    case DType::float4_e2m1fn_x2: return {"float4_e2m1fn_x2", 4,  all_finite,   1,  1};
    case DType::int8:             return {"int8",             8,  signed_integer};
    case DType::int16:            return {"int16",            16, signed_integer};
    case DType::int32:            return {"int32",            32, signed_integer};
    case DType::int64:            return {"int64",            64, signed_integer};
    case DType::uint8:            return {"uint8",            8,  unsigned_integer};
    case DType::uint16:           return {"uint16",           16, unsigned_integer};
    case DType::uint32:           return {"uint32",           32, unsigned_integer};
    case DType::uint64:           return {"uint64",           64, unsigned_integer};
    case DType::boolean:          return {"bool",             1,  unsigned_integer};
    case DType::none:             break;
  }
  // clang-format on
  return {};
}

}  // namespace nan8::rules
