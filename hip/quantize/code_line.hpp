/// Where a magnitude lies among a format's codes, which is what stochastic rounding needs to know.
#pragma once

#include "hip/runtime/platform.hpp"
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

  /// The code is in the upper half of the result. `noise` has 16 bits, and the magnitude of `x` is
  /// at most that of the code after the largest.
  __device__ uint32_t round(float x, uint32_t noise) const {
    // A normal number's place is its own bits, with the format's bias. A subnormal one's is in
    // proportion to its value. Each formula gives too little in the other's range.
    const uint32_t magnitude = __float_as_uint(fabsf(x));
    const int32_t if_normal = int32_t(magnitude) - rebias_;
    const auto if_subnormal =
        int32_t(__uint_as_float(min_of(magnitude, smallest_normal_)) * subnormal_factor_);
    return (uint32_t(max_of(if_normal, if_subnormal)) >> shift_) + noise;
  }

  /// The value of what `round` gave.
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
