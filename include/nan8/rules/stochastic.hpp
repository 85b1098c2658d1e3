/// Stochastic rounding, in integer arithmetic alone. It is a step before an ordinary conversion: a
/// float32 is moved to one of its two neighbours in the narrow format, and so converts exactly.
#pragma once

#include "nan8/rules/convert.hpp"
#include "nan8/rules/random.hpp"

namespace nan8::rules {

/// Whether stochastic rounding takes this input. float32 holds each such type exactly.
constexpr bool can_round_stochastically(const Format& from) {
  return from.is_float() && (from.bits == 16 || from.bits == 32);
}

/// Rounds the float32 `x` to a value of `to`, which is still a float32. A magnitude that lies a
/// fraction d of the way to its upper neighbour goes up if d + noise / 2^16 >= 1. So 1.03125, a
/// quarter of the way from e4m3fn's 1 to its 1.125, goes up if the noise is C000 or more.
///
/// NaN and Inf pass unchanged. A finite value stays finite, but may be left beyond `to`'s largest,
/// for the conversion's overflow policy to handle.
constexpr uint32_t round_stochastically(const Format& to, uint32_t x, uint16_t noise) {
  constexpr int noise_bits = 16;
  constexpr Format from = format_of(DType::float32);
  const uint32_t magnitude = x & uint32_t(from.magnitude_mask());
  if (magnitude > from.largest()) return x;

  const int exponent = max_of(int(magnitude >> from.mantissa_bits), 1);
  const int below_normal = max_of(from.bias - to.bias + 1 - exponent, 0);
  const int dropped = from.mantissa_bits - to.mantissa_bits + below_normal;
  uint32_t rounded = 0;
  if (dropped <= from.mantissa_bits) {
    const auto aligned_noise = uint32_t(uint64_t{noise} << dropped >> noise_bits);
    rounded = min_of((magnitude + aligned_noise) >> dropped << dropped, uint32_t(from.largest()));
  } else {  // the neighbours are zero and the smallest subnormal
    const uint32_t significand = magnitude - (uint32_t(exponent - 1) << from.mantissa_bits);
    const uint32_t fraction = significand >> min_of(dropped - noise_bits, from.bits - 1);
    if ((fraction + noise) >> noise_bits != 0) rounded = widen_magnitude(from, to, uint32_t{1});
  }
  return (x ^ magnitude) | rounded;
}

/// The stochastic conversion of a `From` to a `To`, as codes.
template <class To, class From>
struct StochasticCast {
  static_assert(can_round_stochastically(format_of(dtype_of<From>)),
                "stochastic rounding takes float32, float16 or bfloat16");

  Overflow overflow;

  constexpr BitsOf<To> operator()(BitsOf<From> x, uint16_t noise) const {
    if constexpr (Cast<To, From>::narrows) {
      const uint32_t wide = Cast<float, From>(overflow)(x);
      return Cast<To, float>(overflow)(round_stochastically(format_of(dtype_of<To>), wide, noise));
    } else {
      return Cast<To, From>(overflow)(x);
    }
  }
};

}  // namespace nan8::rules
