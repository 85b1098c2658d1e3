/// Widens four fp8 codes. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/words.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8::device::detail {

/// The values of four magnitudes. That of a NaN is unspecified, as is that of the other family's
/// Inf.
template <class From>
__device__ inline Floats decode(uint32_t magnitudes) {
  constexpr Format from = format_of(dtype_of<From>);
  constexpr int mantissa_bits = from.mantissa_bits;
  if constexpr (!has_instructions<From>) {
    Floats x;
    for (int i = 0; i < 4; ++i) {
      x[i] = __uint_as_float(
          rules::widen_magnitude(format_of(DType::float32), from, magnitudes >> (8 * i) & 0xff));
    }
    return x;
  } else if constexpr (family_of<From> == instructions::family) {
    return instructions::decode<mantissa_bits>(magnitudes);
  } else if constexpr (family_of<From> == instructions::Family::ocp) {
    return instructions::multiply(instructions::decode<mantissa_bits>(magnitudes), {2, 2, 2, 2});
  } else {
    // A FNUZ code is worth half its OCP value, but the top codes have none. So the upper half of
    // the codes is halved through the exponent before decoding, and the lower half afterwards.
    constexpr uint32_t ocp_half = 0x40 - (2 << mantissa_bits);
    const uint32_t lower = binade_if_upper<mantissa_bits>(magnitudes);
    return instructions::multiply(
        instructions::decode<mantissa_bits>(magnitudes - lower),
        instructions::decode<mantissa_bits>(in_each_byte(ocp_half) + lower));
  }
}

/// ORs a byte of `upper` into the top byte of each element, and one of `lower` into the next.
template <class T>
__device__ inline Pack<T, 4> with_top_bytes(Pack<T, 4> x, uint32_t upper, uint32_t lower) {
  const uint32_t pairs[] = {instructions::pick_bytes<0, 4, 1, 5>(lower, upper),
                            instructions::pick_bytes<2, 6, 3, 7>(lower, upper)};
  for (int i = 0; i < 2; ++i) {
    if constexpr (sizeof(T) == 2) {
      x.words[i] |= pairs[i];
    } else {
      x.words[2 * i] |= pairs[i] << 16;
      x.words[2 * i + 1] |= pairs[i] & 0xffff0000;
    }
  }
  return x;
}

/// Gives each magnitude the sign in bit 7 of its own byte.
template <class T>
__device__ inline Pack<T, 4> with_signs_of_bytes(Pack<T, 4> x, uint32_t bytes) {
  return with_top_bytes(x, bytes & in_each_byte(0x80), 0);
}

/// rules::widen. A NaN or Inf is decoded as zero. Its bits, which like the sign all lie in the top
/// two bytes of the result, are worked out for the four elements at once and added afterwards.
template <class To, class From>
__device__ inline Pack<To, 4> widen(Pack<From, 4> x) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr Format from = format_of(dtype_of<From>);
  constexpr auto infinity = uint32_t(to.highest() >> (to.bits - 16));
  constexpr auto quiet_bit = uint32_t((to.nan() - to.highest()) >> (to.bits - 16));

  // The next three have a flag in bit 7 of each byte.
  const Pack<From, 4> magnitudes{{x.words[0] & in_each_byte(from.magnitude_mask())}};
  const uint32_t signs = from.has_negative_zero()
                             ? sign_bits(x)
                             : x.words[0] & flags_above(magnitudes, headroom<From>(0));
  const uint32_t nans = from.has_negative_zero()
                            ? flags_above(magnitudes, headroom<From>(from.highest()))
                            : sign_bits(x) ^ signs;
  const uint32_t nonfinite =
      from.has_infinity() ? flags_above(magnitudes, headroom<From>(from.largest())) : nans;
  const uint32_t below_flags = nonfinite - (nonfinite >> 7);  // 7F in each flagged byte

  // The magnitude of the FNUZ NaN is zero already.
  const Floats values =
      decode<From>(magnitudes.words[0] & (from.has_negative_zero() ? ~below_flags : ~0U));
  Pack<To, 4> result{};
  if constexpr (dtype_of<To> == DType::bfloat16) {
    for (int w = 0; w < 2; ++w) {
      result.words[w] = instructions::pick_bytes<2, 3, 6, 7>(__float_as_uint(values[2 * w]),
                                                             __float_as_uint(values[2 * w + 1]));
    }
  } else {
    for (int i = 0; i < 4; ++i) result.set_bits(i, from_float<To>(values[i]));
  }

  if constexpr (quiet_bit < 0x100) {  // the exponent has eight bits, and ends in the second byte
    return with_top_bytes(result, signs | below_flags, nonfinite | nans >> 1);
  } else {
    constexpr int shift = 15 - std::countr_zero(quiet_bit);
    const uint32_t exponents = below_flags & in_each_byte(infinity >> 8);
    return with_top_bytes(result, signs | exponents | nans >> shift, 0);
  }
}

}  // namespace nan8::device::detail
