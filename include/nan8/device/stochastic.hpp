/// Casts that round stochastically. Part of nan8/device.hpp.
///
/// The chips' own stochastic conversions disagree on which bits of their noise they use, so the
/// rounding is done in integers.
#pragma once

#include "nan8/device/finish.hpp"
#include "nan8/device/noise.hpp"
#include "nan8/rules/scaling.hpp"
#include "nan8/rules/stochastic.hpp"

namespace nan8::device {

/// A narrowing with its policy worked out. `To` is an fp8 type, float16 or bfloat16. It may also be
/// uint8_t, with an fp8 format that is known only at run time.
template <class To, class From>
class StochasticCast {
  static_assert(rules::can_round_stochastically(rules::format_of(dtype_of<From>)),
                "stochastic rounding takes float32, float16 or bfloat16");
  static_assert(rules::is_narrowing(rules::format_of(dtype_of<To>),
                                    rules::format_of(dtype_of<From>)),
                "this cast is exact, and has nothing to round");

 public:
  constexpr explicit StochasticCast(Overflow overflow = Overflow::saturate,
                                    const rules::Format& to = rules::format_of(dtype_of<To>))
      : finish_(to, overflow),
        smallest_normal_(rules::bits_of(detail::power_of_two(1 - to.bias))),
        to_fixed_point_(detail::power_of_two(to.bias - 1 + to.mantissa_bits + fraction_bits)),
        spare_bits_(rules::f32::mantissa_bits - to.mantissa_bits - fraction_bits) {}

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> x, Pack<uint16_t, N> noise) const {
    Pack<To, N> result{};
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      const Pack<From, 4> magnitudes = detail::magnitudes_of(x.quad(q));
      Pack<uint32_t, 4> sums;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t wide = __float_as_uint(detail::to_float<From>(magnitudes.bits(i)));
        sums.words[i] = fixed_point(wide) + noise.bits(4 * q + i);
      }
      result.set_quad(q, finish_(detail::top_halves(sums), x.quad(q)));
    }
    return result;
  }

 private:
  static constexpr int fraction_bits = 16;

  /// The code of a float32 magnitude's lower neighbour, above 16 bits of the way to the upper one:
  /// for e4m3fn, 1.03125 gives 0038 4000. Codes grow with the value as far as the smallest normal
  /// number, and from there on with the float's bits. No NaN reaches the float arithmetic.
  __device__ uint32_t fixed_point(uint32_t magnitude) const {
    if constexpr (dtype_of<To> == DType::bfloat16) {
      return magnitude & ~rules::f32::sign;  // which a chip may set as it widens a NaN
    } else {
      const uint32_t low = min_of(magnitude, smallest_normal_);
      const auto subnormal = uint32_t(__uint_as_float(low) * to_fixed_point_);
      if constexpr (sizeof(To) == 1) {
        return subnormal + ((magnitude - low) >> spare_bits_);
      } else {  // float16 keeps so many bits that they move up, and need a limit
        constexpr uint32_t beyond = rules::bits_of(
            detail::power_of_two(rules::format_of(dtype_of<To>).largest_exponent() + 1));
        return subnormal + ((min_of(magnitude, beyond) - low) << -spare_bits_);
      }
    }
  }

  detail::Finish<To, From> finish_;
  // bfloat16 is float32's upper half, and needs none of these.
  uint32_t smallest_normal_;  ///< as a float's bits
  float to_fixed_point_;
  int32_t spare_bits_;  ///< that float32's mantissa has beyond the result's and the fraction
};

template <class To, class From, int N>
__device__ inline Pack<To, N> cast(Pack<From, N> x, Pack<uint16_t, N> noise,
                                   Overflow overflow = Overflow::saturate) {
  return StochasticCast<To, From>(overflow)(x, noise);
}

}  // namespace nan8::device
