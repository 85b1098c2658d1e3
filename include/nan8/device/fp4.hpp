/// Converts eight values to and from a word of fp4 codes, the first in the lowest nibble. Part of
/// nan8/device.hpp.
#pragma once

#include "nan8/device/code_line.hpp"
#include "nan8/device/words.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::device::detail {

using EightFloats = std::array<Floats, 2>;

/// A NaN gives `bound`.
__device__ inline Floats magnitudes_up_to(Floats x, float bound) {
  for (float& value : x) value = fminf(fabsf(value), bound);
  return x;
}

/// Joins the signs of `x` to eight magnitudes' codes, each of which is byte `Byte` of its word.
template <int Byte, class T>
__device__ inline uint32_t join_nibbles(const std::array<uint32_t, 8>& words, Pack<T, 8> x) {
  using instructions::pick_bytes;
  const uint32_t evens = gather_bytes<Byte>(words[0], words[2], words[4], words[6]);
  const uint32_t odds = gather_bytes<Byte>(words[1], words[3], words[5], words[7]);
  const uint32_t tops[] = {top_bytes(x.quad(0)), top_bytes(x.quad(1))};
  return evens | odds << 4 | (pick_bytes<0, 2, 4, 6>(tops[0], tops[1]) >> 4 & in_each_byte(0x08)) |
         (pick_bytes<1, 3, 5, 7>(tops[0], tops[1]) & in_each_byte(0x80));
}

/// Clamps to `bound`, which is at most 6, and rounds to nearest even. `scaled` has the signs of
/// `x`.
template <class T>
__device__ inline uint32_t encode_fp4(EightFloats scaled, [[maybe_unused]] Pack<T, 8> x,
                                      float bound) {
#ifdef __gfx950__
  for (Floats& quad : scaled) {
    for (float& value : quad) value = instructions::clamp(value, bound);
  }
  const uint32_t low = instructions::encode_fp4<0>(__float_as_uint(scaled[0][0]), scaled[0]);
  return instructions::encode_fp4<1>(low, scaled[1]);
#else
  // The values 0, 0.5, 1, 1.5, 2, 3, 4 and 6 have the codes 0 to 7. Plotted against its value y, a
  // code lies on the lowest of three lines: 2y, y + 2 and y / 2 + 4. With 2^23 added, the floats
  // are whole numbers, so that the addition itself rounds to the nearest even code.
  std::array<uint32_t, 8> words;
#pragma unroll
  for (int q = 0; q < 2; ++q) {
    const Floats y = magnitudes_up_to(scaled[q], bound);
    const auto line = [&](float slope, float start) {
      return instructions::multiply_add(y, four_times(slope), four_times(0x1p23F + start));
    };
    const Floats lines[] = {line(2, 0), line(1, 2), line(0.5F, 4)};
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      words[4 * q + e] = min_of(min_of(__float_as_uint(lines[0][e]), __float_as_uint(lines[1][e])),
                                __float_as_uint(lines[2][e]));
    }
  }
  return join_nibbles<0>(words, x);
#endif
}

/// The same, but stochastically.
template <class T>
__device__ inline uint32_t encode_fp4(const EightFloats& scaled, Pack<T, 8> x, float bound,
                                      Pack<uint16_t, 8> noise) {
  constexpr CodeLine line(format_of(DType::float4_e2m1fn_x2));
  const auto [a, b, c, d] = line.round(magnitudes_up_to(scaled[0], bound), noise, 0);
  const auto [e, f, g, h] = line.round(magnitudes_up_to(scaled[1], bound), noise, 1);
  return join_nibbles<2>({a, b, c, d, e, f, g, h}, x);
}

__device__ inline EightFloats decode_fp4(uint32_t codes) {
#ifdef __gfx950__
  return {instructions::decode_fp4<0>(codes), instructions::decode_fp4<1>(codes)};
#else
  // The upper two bytes of each magnitude as a float32. The lower two are zero.
  constexpr uint64_t first_bytes = 0x40'40'40'40'3f'3f'3f'00;
  constexpr uint64_t second_bytes = 0xc0'80'40'00'c0'80'00'00;
  EightFloats x;
#pragma unroll
  for (int nibble = 0; nibble < 2; ++nibble) {
    const uint32_t magnitudes = codes >> (4 * nibble) & in_each_byte(7);
    const uint32_t signs = codes << (4 - 4 * nibble) & in_each_byte(0x80);
    const uint32_t first = instructions::look_up(first_bytes, magnitudes) | signs;
    const uint32_t second = instructions::look_up(second_bytes, magnitudes);
    const Pack<bfloat16, 4> values{{instructions::pick_bytes<0, 4, 1, 5>(second, first),
                                    instructions::pick_bytes<2, 6, 3, 7>(second, first)}};
#pragma unroll
    for (int byte = 0; byte < 4; ++byte)
      x[byte / 2][byte % 2 * 2 + nibble] = to_float<bfloat16>(values.bits(byte));
  }
  return x;
#endif
}

/// 1 / `scale`, exactly and with no division, for the value of an e8m0 code. NaN stays NaN.
constexpr float reciprocal_of_e8m0(uint32_t scale) {
  constexpr uint32_t largest_power = rules::f32::largest - rules::f32::mantissa;
  const uint32_t mirrored = largest_power - (scale & rules::f32::infinity);
  return rules::as_float(scale > largest_power ? scale : max_of(mirrored, rules::smallest_scale));
}

/// Scales eight elements and encodes them, with `noise` if there is any. fp4 has no NaN, so under
/// a scale that is NaN all codes are 0.
template <class T, class... Noise>
__device__ inline uint32_t quantize_fp4(Pack<T, 8> x, float reciprocal, float bound,
                                        Noise... noise) {
  const Floats factors = four_times(reciprocal);
  const uint32_t codes = encode_fp4({instructions::multiply(to_floats(x, 0), factors),
                                     instructions::multiply(to_floats(x, 1), factors)},
                                    x, bound, noise...);
  return codes & (__float_as_uint(reciprocal) > rules::f32::largest ? 0 : ~0U);
}

}  // namespace nan8::device::detail
