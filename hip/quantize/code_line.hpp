/// Where a magnitude lies among a format's codes, which is what stochastic rounding needs to know.
#pragma once

#include "hip/quantize/noise.hpp"
#include "nan8/device.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::gpu_backend::quantization {

/// Think of the codes of fp8 or fp4 as whole numbers on a line. In fp4, 2 has the code 4 and 3 has
/// the code 5, so 2.25 lies at 4.25. Adding noise from 0 up to 1, and dropping the fraction, takes
/// it to 5 one time in four. The format is data, so one kernel serves them all.
class CodeLine {
 public:
  constexpr explicit CodeLine(const rules::Format& format)
      : rebias_((rules::f32::bias - format.bias) << rules::f32::mantissa_bits),
        smallest_normal_(uint32_t(rebias_) + rules::f32::smallest_normal),
        subnormal_factor_(float(uint64_t{rules::f32::smallest_normal} << (format.bias - 1))),
        shift_(rules::f32::mantissa_bits - format.mantissa_bits - 16) {}

  /// As float32 bits.
  constexpr uint32_t smallest_normal() const { return smallest_normal_; }

  /// Rounds elements 4 * quad to 4 * quad + 3 of a pack, whose magnitudes are at most that of the
  /// code after the largest. Each code is in the upper half of its word.
  __device__ std::array<uint32_t, 4> round(device::instructions::Floats x, Noise noise,
                                           int quad) const {
    // A normal number's place is its own bits, with the format's bias. A subnormal one's is in
    // proportion to its value. Each formula gives too little in the other's range.
    device::instructions::Floats if_subnormal;
#pragma unroll
    for (int e = 0; e < 4; ++e)
      if_subnormal[e] = __uint_as_float(min_of(__float_as_uint(fabsf(x[e])), smallest_normal_));
    if_subnormal =
        device::instructions::multiply(if_subnormal, device::detail::four_times(subnormal_factor_));
    std::array<uint32_t, 4> rounded;
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const int32_t if_normal = __float_as_int(fabsf(x[e])) - rebias_;
      const auto place = uint32_t(max_of(if_normal, int32_t(if_subnormal[e])));
      rounded[e] = (place >> shift_) + noise.bits(4 * quad + e);
    }
    return rounded;
  }

  /// The value of a word that `round` gave.
  __device__ float magnitude_of(uint32_t rounded) const {
    const uint32_t if_normal = ((rounded & 0xffff0000) << shift_) + uint32_t(rebias_);
    const float if_subnormal =
        fmaf(__uint_as_float(if_normal), 2, -__uint_as_float(smallest_normal_));
    return __uint_as_float(min_of(if_normal, __float_as_uint(if_subnormal)));
  }

 private:
  int32_t rebias_;
  uint32_t smallest_normal_;
  float subnormal_factor_;  ///< takes the smallest normal number to 2^23, as `if_normal` does
  int32_t shift_;
};

}  // namespace nan8::gpu_backend::quantization
