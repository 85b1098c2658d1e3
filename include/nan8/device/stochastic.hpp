/// Casts that round stochastically. Part of nan8/device.hpp.
///
/// The chips' own stochastic conversions disagree on which bits of their noise they use, so the
/// rounding is done in integers.
#pragma once

#include "nan8/device/code_line.hpp"
#include "nan8/device/finish.hpp"
#include "nan8/device/noise.hpp"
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
      : finish_(to, overflow), line_(sizeof(To) == 1 ? to : rules::format_of(DType::float8_e5m2)) {}

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> x, Pack<uint16_t, N> noise) const {
    Pack<To, N> result{};
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      const Pack<From, 4> magnitudes = limited(detail::magnitudes_of(x.quad(q)));
      Pack<uint32_t, 4> sums;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums.words[i] = round(detail::to_float<From>(magnitudes.bits(i)), noise.bits(4 * q + i));
      }
      result.set_quad(q, finish_(detail::top_halves(sums), x.quad(q)));
    }
    return result;
  }

 private:
  /// 2^16 is the value after float16's largest, and no fp8 format goes further.
  static constexpr float beyond = 0x1p16F;

  /// Keeps NaNs away from float arithmetic, and codes from outgrowing 16 bits.
  static __device__ Pack<From, 4> limited(Pack<From, 4> magnitudes) {
    if constexpr (dtype_of<To> != DType::bfloat16) {
      constexpr uint32_t limit = detail::in_each_element<From>(
          rules::Cast<From, float>(Overflow::nan)(rules::bits_of(beyond)));
      for (uint32_t& word : magnitudes.words) {
        word = sizeof(From) == 2 ? instructions::min_of_halves(word, limit) : min_of(word, limit);
      }
    }
    return magnitudes;
  }

  /// The code is in the upper half of the result. The noise is added to 16 bits of fraction.
  __device__ uint32_t round(float magnitude, uint32_t noise) const {
    if constexpr (sizeof(To) == 1) {
      return line_.round(magnitude, noise);
    } else if constexpr (dtype_of<To> == DType::bfloat16) {
      return __float_as_uint(magnitude) + noise;
    } else {
      // float32 has only 13 bits more than float16, so CodeLine would lose the last three of a
      // subnormal's fraction. This counts the way to the smallest normal number apart.
      constexpr uint32_t smallest_normal = rules::bits_of(0x1p-14F);
      constexpr float fractions_in_one = 0x1p24F * 0x1p16F;
      const uint32_t low = min_of(__float_as_uint(magnitude), smallest_normal);
      return uint32_t(__uint_as_float(low) * fractions_in_one) +
             ((__float_as_uint(magnitude) - low) << 3) + noise;
    }
  }

  detail::Finish<To, From> finish_;
  detail::CodeLine line_;  ///< for fp8 only
};

template <class To, class From, int N>
__device__ inline Pack<To, N> cast(Pack<From, N> x, Pack<uint16_t, N> noise,
                                   Overflow overflow = Overflow::saturate) {
  return StochasticCast<To, From>(overflow)(x, noise);
}

}  // namespace nan8::device
