/// Rounds four floats to fp8. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/words.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8::device::detail {

/// Rounds magnitudes that are at most `To`'s largest. Bit 6 of each byte of `tops` says whether
/// that magnitude is 2 or more.
template <class To>
__device__ inline uint32_t encode(Floats x, [[maybe_unused]] uint32_t tops) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr int mantissa_bits = to.mantissa_bits;
  if constexpr (!has_instructions<To>) {
    Pack<To, 4> codes{};
    for (int i = 0; i < 4; ++i) {
      codes.set_bits(i,
                     rules::round_magnitude(to, format_of(DType::float32), __float_as_uint(x[i])));
    }
    return codes.words[0];
  } else if constexpr (family_of<To> == instructions::family) {
    return instructions::encode<mantissa_bits>(x);
  } else if constexpr (family_of<To> == instructions::Family::ocp) {
    return instructions::encode<mantissa_bits>(instructions::multiply(x, {0.5F, 0.5F, 0.5F, 0.5F}));
  } else {
    // The FNUZ code of x is the OCP code of 2x. Doubling the float would overflow in the top
    // binade, and raising the code's exponent would be wrong for subnormals. So magnitudes below 2
    // get the first treatment, and the others the second. Decoding is the cheapest way to four
    // factors.
    constexpr uint32_t ocp_two = 0x40;
    const uint32_t raise = binade_if_upper<mantissa_bits>(tops);
    const Floats factors = instructions::decode<mantissa_bits>(in_each_byte(ocp_two) - raise);
    return instructions::encode<mantissa_bits>(instructions::multiply(x, factors)) + raise;
  }
}

template <class To>
__device__ inline uint32_t encode(Floats x) {
  return encode<To>(x, top_bytes(Pack<float, 4>::of(x[0], x[1], x[2], x[3])));
}

/// Gives four codes the signs of `x`, except for zeros in a format that has no -0.
template <class To, class From>
__device__ inline Pack<To, 4> with_signs(uint32_t codes, Pack<From, 4> x) {
  constexpr bool has_negative_zero = format_of(dtype_of<To>).has_negative_zero();
  const uint32_t takes_sign = has_negative_zero ? ~0U : codes + in_each_byte(0x7f);
  return {{codes | (sign_bits(x) & takes_sign)}};
}

/// rules::narrow. `finite_headroom` is the headroom of NarrowingLimits::last_finite.
template <class To, class From>
__device__ inline Pack<To, 4> narrow(Pack<From, 4> x, uint32_t finite_headroom) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr Format from = format_of(dtype_of<From>);
  constexpr uint32_t ceiling =
      in_each_element<From>(rules::NarrowingLimits<uint32_t>(to, from, Overflow::saturate).ceiling);

  Pack<From, 4> magnitudes = x;
  for (uint32_t& word : magnitudes.words) word &= in_each_element<From>(from.magnitude_mask());
  Pack<From, 4> clamped = magnitudes;
  for (uint32_t& word : clamped.words) {
    word = sizeof(From) == 2 ? instructions::min_of_halves(word, ceiling) : min_of(word, ceiling);
  }
  Floats values;
  for (int i = 0; i < 4; ++i) values[i] = to_float<From>(clamped.bits(i));

  uint32_t codes =
      encode<To>(values, top_bytes(x)) + (flags_above(magnitudes, finite_headroom) >> 7);
  if constexpr (to.has_infinity()) {  // where NaN has so far become Inf
    constexpr int shift = 7 - std::countr_zero(to.nan() - to.highest());
    codes += flags_above(magnitudes, headroom<From>(from.highest())) >> shift;
  }
  return with_signs<To>(codes, x);
}

}  // namespace nan8::device::detail
