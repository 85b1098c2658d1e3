/// Conversions among float32, float16 and bfloat16. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/finish.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::device::detail {

/// Rounds to nearest even, for Finish. What overflows gives Inf, and a NaN anything from there up.
template <class To, class From>
__device__ inline Pack<uint16_t, 4> round_magnitudes(Pack<From, 4> x) {
  const Pack<From, 4> magnitudes = magnitudes_of(x);
  if constexpr (dtype_of<To> == DType::float16) {
    Pack<uint16_t, 4> codes{};
    for (int i = 0; i < 4; ++i)
      codes.set_bits(i, from_float<To>(to_float<From>(magnitudes.bits(i))));
    return codes;
  } else {
    Pack<uint32_t, 4> sums;
    for (int i = 0; i < 4; ++i) {
      // The sign of a widened NaN is the chip's choice.
      const float magnitude = fabsf(to_float<From>(magnitudes.bits(i)));
      sums.words[i] = rules::round_to_upper_half(__float_as_uint(magnitude));
    }
    return top_halves(sums);
  }
}

/// rules::widen, to float32. The chip's conversion does all but the NaNs.
template <class To, class From>
__device__ inline Pack<To, 4> widen_float16(Pack<From, 4> x) {
  constexpr Format from = format_of(dtype_of<From>);
  Pack<To, 4> result;
  for (int i = 0; i < 4; ++i) {
    const uint32_t code = x.bits(i);
    const uint32_t nan = rules::f32::nan | (code << 16 & rules::f32::sign);
    const bool is_nan = (code & uint32_t(from.magnitude_mask())) > uint32_t(from.highest());
    result.words[i] = is_nan ? nan : __float_as_uint(to_float<From>(code));
  }
  return result;
}

}  // namespace nan8::device::detail
