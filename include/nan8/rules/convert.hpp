/// The portable conversions between float formats, in integer arithmetic alone.
#pragma once

#include <bit>

#include "nan8/rules/classify.hpp"
#include "nan8/rules/format.hpp"

namespace nan8::rules {

/// Recodes a finite magnitude in a format that holds it exactly.
template <class Bits>
constexpr Bits widen_magnitude(const Format& to, const Format& from, Bits magnitude) {
  // Subnormals share the exponent of the first normal numbers. A format without zero has none.
  const int exponent = max_of(int(magnitude >> from.mantissa_bits), from.has_zero() ? 1 : 0);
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
  if (from.encoding == to.encoding && from.bias == to.bias) return code << (to.bits - from.bits);
  if (Classify<Bits>(from, Class::infinite)(code)) return Bits(to.highest()) | sign;
  return widen_magnitude<Bits>(to, from, code & Bits(from.magnitude_mask())) | sign;
}

/// Rounds a magnitude that is at most `to`'s largest to nearest even. `from` is float32 or float64,
/// whose subnormals all round to zero unless `to` has the same exponents, as bfloat16 has.
template <class Bits>
constexpr Bits round_magnitude(const Format& to, const Format& from, Bits magnitude) {
  const int exponent = int(magnitude >> from.mantissa_bits);
  const int first_normal = from.bias - to.bias + 1;
  const int below_normal = to.bias == from.bias ? 0 : max_of(first_normal - exponent, 0);
  const int shift = min_of(from.mantissa_bits - to.mantissa_bits + below_normal, from.bits - 1);
  // Lower the exponent field to what it will be in `to`. For a subnormal result that is 1, which
  // then stands for the significand's leading one and is shifted down with it.
  const Bits scaled = magnitude - (Bits(first_normal - below_normal - 1) << from.mantissa_bits);
  const Bits below_half = (Bits{1} << (shift - 1)) - 1;
  return (scaled + below_half + ((scaled >> shift) & 1)) >> shift;
}

/// The two thresholds of a narrowing, as magnitudes of the wider format. Every back end clamps a
/// magnitude to `ceiling`, the narrow format's largest value, and rounds it. If the magnitude was
/// above `last_finite` it then adds one, because the code after the largest is NaN or Inf. So an
/// overflow policy only places `last_finite`. For e4m3fn it is 464 under `nan`, the largest finite
/// input under `saturate`, and Inf under `saturate_inf`.
template <class Bits>
struct NarrowingLimits {
  Bits ceiling;
  Bits last_finite;

  constexpr NarrowingLimits(const Format& to, const Format& from, Overflow overflow)
      : ceiling(Bits(widen_magnitude(from, to, to.largest()))),
        last_finite(Bits(overflow == Overflow::saturate_inf ? from.highest() : from.largest())) {
    if (overflow == Overflow::nan) {
      const uint64_t half_unit = uint64_t{1} << (from.mantissa_bits - to.mantissa_bits - 1);
      last_finite = Bits(ceiling + half_unit - (to.largest() & 1));  // a tie goes to the even code
    }
  }
};

/// Rounds a float32 or float64 to a narrower format. One that has no NaN saturates whatever it is
/// given, so its caller has to record a NaN or Inf elsewhere.
template <class Bits>
constexpr uint32_t narrow(const Format& to, const Format& from, Bits x,
                          const NarrowingLimits<Bits>& limits) {
  const Bits magnitude = x & Bits(from.magnitude_mask());
  auto code = uint32_t(round_magnitude<Bits>(to, from, min_of(magnitude, limits.ceiling)));
  if (to.has_nan()) {
    if (magnitude > limits.last_finite) ++code;
    if (magnitude > from.highest()) code = uint32_t(to.nan());
  }
  const bool negative = x != magnitude && (code != 0 || to.has_negative_zero());
  return negative ? code | uint32_t(to.sign()) : code;
}

/// Whether there is a cast between two formats. Both are floats, and neither is fp4, which needs a
/// scale to record a NaN in. The result isn't e8m0, which only a scale rule writes.
constexpr bool has_cast(const Format& to, const Format& from) {
  return to.has_nan() && to.has_zero() && from.has_nan();
}

/// Whether a cast is a narrowing, which rounds and has an overflow policy. Every cast to a byte is
/// one. The others are exact, and keep Inf whatever the policy.
constexpr bool is_narrowing(const Format& to, const Format& from) {
  return to.bytes() == 1 || to.mantissa_bits < from.mantissa_bits ||
         to.largest_exponent() < from.largest_exponent();
}

/// The conversion of a `From` to a `To`, as codes.
template <class To, class From>
struct Cast {
  static_assert(has_cast(format_of(dtype_of<To>), format_of(dtype_of<From>)),
                "cast takes a float type or e8m0 to a float type");

  static constexpr bool narrows = is_narrowing(format_of(dtype_of<To>), format_of(dtype_of<From>));

  /// Narrower inputs pass through float32, which is exact.
  using Via = std::conditional_t<sizeof(To) == 8 || sizeof(From) == 8, double, float>;
  using Wide = BitsOf<Via>;

  NarrowingLimits<Wide> limits;  ///< unused by an exact cast

  constexpr explicit Cast(Overflow overflow)
      : limits(format_of(narrows ? dtype_of<To> : DType::float8_e5m2), format_of(dtype_of<Via>),
               overflow) {}

  constexpr BitsOf<To> operator()(BitsOf<From> x) const {
    constexpr Format to = format_of(dtype_of<To>);
    constexpr Format from = format_of(dtype_of<From>);
    constexpr Format via = format_of(dtype_of<Via>);
    if constexpr (!narrows) {
      return BitsOf<To>(widen<Wide>(to, from, x));
    } else if constexpr (from.encoding == via.encoding && from.bias == via.bias) {
      return BitsOf<To>(narrow<Wide>(to, via, Wide{x} << (via.bits - from.bits), limits));
    } else {
      return BitsOf<To>(narrow<Wide>(to, via, widen<Wide>(via, from, x), limits));
    }
  }
};

}  // namespace nan8::rules
