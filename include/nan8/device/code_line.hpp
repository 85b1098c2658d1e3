/// Where a magnitude lies among a format's codes, which is what stochastic rounding needs to know.
/// Part of nan8/device.hpp.
#pragma once

#include "nan8/device/words.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::device::detail {

__device__ inline Floats without_signs(Floats x) {
  for (float& value : x) value = fabsf(value);
  return x;
}

/// Think of the codes of fp8 or fp4 as whole numbers on a line. In fp4, 2 has the code 4 and 3 has
/// the code 5, so 2.25 lies at 4.25. Adding noise from 0 up to 1, and dropping the fraction, takes
/// it to 5 one time in four. The format is data, so one kernel serves them all.
class CodeLine {
 public:
  constexpr explicit CodeLine(const Format& format)
      : lining_up_(power_of_two(format.bias - rules::f32::bias)),
        half_step_(power_of_two(-format.bias - rules::f32::mantissa_bits)),
        shift_(rules::f32::mantissa_bits - format.mantissa_bits - 16) {}

  /// Rounds elements 4 * quad to 4 * quad + 3 of a pack, given as magnitudes up to that of the
  /// code after the largest. Each code is byte 2 of its word.
  __device__ std::array<uint32_t, 4> round(Floats x, Pack<uint16_t, 8> noise, int quad) const {
    // The product lines float32's subnormals up with the format's, so its bits are the place. It
    // rounds to nearest where the place has to be cut off, so half a step is taken off first. That
    // leaves a zero negative, and its sign lands in byte 3.
    const Floats places = instructions::multiply(
        instructions::multiply_add(x, four_times(1), four_times(-half_step_)),
        four_times(lining_up_));
    std::array<uint32_t, 4> rounded;
#pragma unroll
    for (int e = 0; e < 4; ++e)
      rounded[e] = (__float_as_uint(places[e]) >> shift_) + noise.bits(4 * quad + e);
    return rounded;
  }

  /// The magnitudes of the words that `round` gave.
  __device__ Floats magnitudes_of(const std::array<uint32_t, 4>& rounded) const {
    Floats places;
#pragma unroll
    for (int e = 0; e < 4; ++e) places[e] = __uint_as_float((rounded[e] & 0xff0000) << shift_);
    const float undoing = __uint_as_float(2 * rules::bits_of(1.0F) - __float_as_uint(lining_up_));
    return instructions::multiply(places, four_times(undoing));
  }

 private:
  float lining_up_;
  float half_step_;  ///< what `lining_up_` takes to half of float32's smallest subnormal
  int32_t shift_;
};

}  // namespace nan8::device::detail
