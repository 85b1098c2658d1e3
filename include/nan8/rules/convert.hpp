/// The portable conversions between float formats, in integer arithmetic alone.
#pragma once

#include <bit>

#include "nan8/rules/classify.hpp"
#include "nan8/rules/format.hpp"

namespace nan8::rules {

/// Recodes a finite magnitude in a format that holds it exactly.
template <class Bits>
constexpr Bits widen_magnitude(const Format& to, const Format& from, Bits magnitude) {
  const int exponent = max_of(int(magnitude >> from.mantissa_bits), 1);
  const Bits significand = magnitude - (Bits(exponent - 1) << from.mantissa_bits);
  if (significand == 0) return 0;

  const int leading_zeros = from.mantissa_bits + 1 - int(std::bit_width(significand));
  const int new_exponent = exponent - leading_zeros - from.bias + to.bias;
  const Bits normalized = significand << (to.mantissa_bits - from.mantissa_bits + leading_zeros);
  if (new_exponent < 1) return normalized >> (1 - new_exponent);
  return normalized + (Bits(new_exponent - 1) << to.mantissa_bits);
}

/// Recodes any value in an IEEE format that holds it exactly.
template <class Bits>
constexpr Bits widen(const Format& to, const Format& from, Bits code) {
  const Bits sign = (code & Bits(from.sign())) << (to.bits - from.bits);
  if (Classify<Bits>(from, Class::nan)(code)) {
    return Bits(to.nan()) | (from.has_negative_zero() ? sign : 0);
  }
  if (Classify<Bits>(from, Class::infinite)(code)) return Bits(to.highest()) | sign;
  return widen_magnitude<Bits>(to, from, code & Bits(from.magnitude_mask())) | sign;
}

/// Rounds a magnitude that is at most `to`'s largest to nearest even. `from` is float32 or float64,
/// whose subnormals all round to zero.
template <class Bits>
constexpr Bits round_magnitude(const Format& to, const Format& from, Bits magnitude) {
  const int exponent = int(magnitude >> from.mantissa_bits);
  const int first_normal = from.bias - to.bias + 1;
  const int below_normal = max_of(first_normal - exponent, 0);
  const int shift = min_of(from.mantissa_bits - to.mantissa_bits + below_normal, from.bits - 1);
  // Subnormal results keep their leading one, and normal results their distance above that.
  const Bits scaled = magnitude - (Bits(first_normal - below_normal - 1) << from.mantissa_bits);
  const Bits below_half = (Bits{1} << (shift - 1)) - 1;
  return (scaled + below_half + ((scaled >> shift) & 1)) >> shift;
}

/// Every back end narrows the same way. It clamps the magnitude to `ceiling` and rounds it. Above
/// `last_finite` it then adds one, because in each format the code after the largest means
/// overflow. An overflow policy is nothing but the place of that threshold.
template <class Bits>
struct NarrowingLimits {
  Bits ceiling;
  Bits last_finite;

  constexpr NarrowingLimits(const Format& to, const Format& from, Overflow overflow)
      : ceiling(Bits(widen_magnitude(from, to, to.largest()))),
        last_finite(Bits(overflow == Overflow::saturate_inf ? from.highest() : from.largest())) {
    if (overflow == Overflow::nan) {
      const uint64_t half_step = uint64_t{1} << (from.mantissa_bits - to.mantissa_bits - 1);
      last_finite = Bits(ceiling + half_step - (to.largest() & 1));  // a tie goes to the even code
    }
  }
};

/// Rounds a float32 or float64 to an fp8 format.
template <class Bits>
constexpr uint8_t narrow(const Format& to, const Format& from, Bits x,
                         const NarrowingLimits<Bits>& limits) {
  const Bits magnitude = x & Bits(from.magnitude_mask());
  auto code = uint32_t(round_magnitude<Bits>(to, from, min_of(magnitude, limits.ceiling)));
  if (magnitude > limits.last_finite) ++code;
  if (magnitude > from.highest()) code = uint32_t(to.nan());
  const bool negative = x != magnitude && (code != 0 || to.has_negative_zero());
  return uint8_t(negative ? code | to.sign() : code);
}

/// The conversion of a `From` to a `To`, one or both of them fp8.
template <class To, class From>
struct Cast {
  static_assert(format_of(dtype_of<To>).is_float() && format_of(dtype_of<From>).is_float() &&
                    (sizeof(To) == 1 || sizeof(From) == 1),
                "cast takes two float types, one or both of them fp8");

  /// Narrower inputs pass through float32, which is exact.
  using Via = std::conditional_t<sizeof(To) == 8 || sizeof(From) == 8, double, float>;
  using Wide = BitsOf<Via>;

  NarrowingLimits<Wide> limits;

  constexpr explicit Cast(Overflow overflow)
      : limits(format_of(sizeof(To) == 1 ? dtype_of<To> : dtype_of<From>), format_of(dtype_of<Via>),
               overflow) {}

  constexpr BitsOf<To> operator()(BitsOf<From> x) const {
    constexpr Format to = format_of(dtype_of<To>);
    constexpr Format from = format_of(dtype_of<From>);
    constexpr Format via = format_of(dtype_of<Via>);
    if constexpr (sizeof(To) > 1) {
      return BitsOf<To>(widen<Wide>(to, from, x));
    } else if constexpr (from.bias == via.bias) {
      return narrow<Wide>(to, via, Wide{x} << (via.bits - from.bits), limits);
    } else {
      return narrow<Wide>(to, via, widen<Wide>(via, from, x), limits);
    }
  }
};

}  // namespace nan8::rules
