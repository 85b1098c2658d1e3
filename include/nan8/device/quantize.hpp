/// Quantizes blocks inside a kernel of your own, with the bytes of nan8_quantize. Part of
/// nan8/device.hpp.
#pragma once

#include "nan8/device/cast.hpp"
#include "nan8/device/fp4.hpp"
#include "nan8/device/stochastic.hpp"

namespace nan8::device {

template <class To>
inline constexpr bool is_fp4 = dtype_of<To> == DType::float4_e2m1fn_x2;

template <class To>
using DefaultScale = std::conditional_t<is_fp4<To>, float8_e8m0fnu, float>;

/// The codes of `N` values. An element of fp4 holds two, so `N` is then a multiple of 8.
template <class To, int N>
using CodesOf = Pack<To, is_fp4<To> ? N / 2 : N>;

/// A quantization with its rule worked out, in three steps. Between the first two, take the
/// greatest amax of the block's lanes in any way that you like. `Scale` is float, bfloat16 or
/// float8_e8m0fnu. The last takes only the rules that give powers of two.
template <class To, class Scale = DefaultScale<To>>
class Quantize {
  static_assert(!is_fp4<To> || std::is_same_v<Scale, float8_e8m0fnu>, "fp4 has e8m0 scales");

 public:
  constexpr explicit Quantize(ScaleRule rule = ScaleRule::by_scale_type,
                              Overflow overflow = Overflow::saturate)
      : choose_(rules::scale_chooser(rules::format_of(dtype_of<To>), dtype_of<Scale>, rule)),
        overflow_(overflow) {}

  /// The largest finite magnitude. For fp4 it is Inf if there is a value that spoils the block.
  template <class From, int N>
  __device__ float amax(Pack<From, N> x) const {
    uint32_t greatest = 0;
#pragma unroll
    for (int e = 0; e < N; ++e) {
      const uint32_t magnitude = __float_as_uint(fabsf(detail::to_float<From>(x.bits(e))));
      const bool spoils = is_fp4<To> && rules::spoils_block(magnitude, overflow_);
      const uint32_t otherwise = spoils ? rules::f32::infinity : 0;
      greatest = max_of(greatest, magnitude <= rules::f32::largest ? magnitude : otherwise);
    }
    return __uint_as_float(greatest);
  }

  __device__ Scale scale(float amax) const {
    const uint32_t bits = __float_as_uint(amax);
    return std::bit_cast<Scale>(rules::stored_scale<BitsOf<Scale>>(
        bits > rules::f32::largest ? rules::f32::nan : choose_(bits)));
  }

  /// Rounds to nearest even, or stochastically if there is `noise`: a Pack<uint16_t, N>.
  template <class From, int N, class... Noise>
  __device__ CodesOf<To, N> codes(Pack<From, N> x, Scale scale, Noise... noise) const {
    const uint32_t value = rules::read_scale<Scale>(std::bit_cast<BitsOf<Scale>>(scale));
    const float bound = __uint_as_float(choose_.bound);
    if constexpr (is_fp4<To>) {
      CodesOf<To, N> codes;
#pragma unroll
      for (int i = 0; i < N / 8; ++i) {
        codes.words[i] = detail::quantize_fp4(eight_of(x, i), detail::reciprocal_of_e8m0(value),
                                              bound, eight_of(noise, i)...);
      }
      return codes;
    } else {
      const float reciprocal = 1 / __uint_as_float(value);
      Pack<float, N> scaled;
#pragma unroll
      for (int e = 0; e < N; ++e) {
        const float element = detail::to_float<From>(x.bits(e));
        float y = element * reciprocal;
        if (overflow_ != Overflow::nan) y = instructions::clamp(y, bound);
        if (__float_as_uint(fabsf(element)) > rules::f32::largest) y = element;
        scaled.words[e] = rules::is_good_scale(value) ? __float_as_uint(y) : rules::f32::nan;
      }
      return cast<To>(scaled, noise..., overflow_);
    }
  }

 private:
  template <class T, int N>
  static __device__ Pack<T, 8> eight_of(Pack<T, N> x, int i) {
    Pack<T, 8> eight;
    eight.set_quad(0, x.quad(2 * i));
    eight.set_quad(1, x.quad(2 * i + 1));
    return eight;
  }

  rules::ChooseScale choose_;
  Overflow overflow_;
};

template <class To, int N, class Scale>
struct Quantized {
  CodesOf<To, N> codes;
  Scale scale;  ///< the same in all of the block's lanes
};

/// All three steps, for blocks that each lie in `Lanes` neighbouring lanes of a wave, from a
/// multiple of `Lanes` on. All lanes of the wave have to call it.
template <class To, int Lanes, class Scale = DefaultScale<To>, class From, int N>
__device__ inline Quantized<To, N, Scale> quantize(Pack<From, N> x,
                                                   ScaleRule rule = ScaleRule::by_scale_type,
                                                   Overflow overflow = Overflow::saturate) {
  static_assert(std::has_single_bit(unsigned{Lanes}) && Lanes <= 32,
                "a block's lanes are a power of two, and fit the smallest wave");
  const Quantize<To, Scale> steps(rule, overflow);
  int amax = __float_as_int(steps.amax(x));
#pragma unroll
  for (int mask = 1; mask < Lanes; mask *= 2)
    amax = max_of(amax, instructions::swap_lanes(amax, mask));
  const Scale scale = steps.scale(__uint_as_float(uint32_t(amax)));
  return {steps.codes(x, scale), scale};
}

/// The values of fp4 codes.
template <int Pairs>
__device__ inline Pack<float, 2 * Pairs> unpack(Pack<float4_e2m1fn_x2, Pairs> codes) {
  Pack<float, 2 * Pairs> values;
#pragma unroll
  for (int i = 0; i < codes.word_count; ++i) {
    const detail::EightFloats eight = detail::decode_fp4(codes.words[i]);
#pragma unroll
    for (int e = 0; e < 8; ++e) values.words[8 * i + e] = __float_as_uint(eight[e / 4][e % 4]);
  }
  return values;
}

}  // namespace nan8::device
