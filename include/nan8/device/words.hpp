/// Arithmetic on all the elements of a 32-bit word at once. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/instructions.hpp"
#include "nan8/device/pack.hpp"
#include "nan8/rules/format.hpp"

namespace nan8::device::detail {

using instructions::Floats;
using rules::Format;
using rules::format_of;

template <class T>
constexpr uint32_t in_each_element(uint64_t bits) {
  return uint32_t(bits) * (~0U / BitsOf<T>(-1));
}

constexpr uint32_t in_each_byte(uint64_t byte) { return in_each_element<uint8_t>(byte); }

__device__ inline Floats four_times(float x) { return {x, x, x, x}; }

constexpr float power_of_two(int exponent) {
  return std::bit_cast<float>(uint32_t(exponent + format_of(DType::float32).bias)
                              << format_of(DType::float32).mantissa_bits);
}

/// The bits of `yes` where `mask` has ones, and those of `no` elsewhere.
constexpr uint32_t select_bits(uint32_t mask, uint32_t yes, uint32_t no) {
  return (yes & mask) | (no & ~mask);
}

/// Byte `Byte` of each of four words.
template <int Byte>
__device__ inline uint32_t gather_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  using instructions::pick_bytes;
  return pick_bytes<0, 1, 4, 5>(pick_bytes<Byte, 4 + Byte, 0, 0>(a, b),
                                pick_bytes<Byte, 4 + Byte, 0, 0>(c, d));
}

/// The most significant byte of each element.
template <class T>
__device__ inline uint32_t top_bytes(Pack<T, 4> x) {
  using instructions::pick_bytes;
  if constexpr (sizeof(T) == 1) {
    return x.words[0];
  } else if constexpr (sizeof(T) == 2) {
    return pick_bytes<1, 3, 5, 7>(x.words[0], x.words[1]);
  } else {
    return top_bytes(Pack<uint16_t, 4>{{pick_bytes<2, 3, 6, 7>(x.words[0], x.words[1]),
                                        pick_bytes<2, 3, 6, 7>(x.words[2], x.words[3])}});
  }
}

/// The sign bit of each element, as bit 7 of its own byte.
template <class T>
__device__ inline uint32_t sign_bits(Pack<T, 4> x) {
  return top_bytes(x) & in_each_byte(0x80);
}

/// The number whose addition carries each magnitude that is above `limit` into its sign bit.
template <class T>
constexpr uint32_t headroom(uint64_t limit) {
  return in_each_element<T>(format_of(dtype_of<T>).magnitude_mask() - limit);
}

/// Bit 7 in the byte of each magnitude that is above the limit with this headroom.
template <class T>
__device__ inline uint32_t flags_above(Pack<T, 4> magnitudes, uint32_t headroom) {
  for (uint32_t& word : magnitudes.words) word += headroom;
  return sign_bits(magnitudes);
}

template <class T>
__device__ inline float to_float(BitsOf<T> bits) {
  if constexpr (dtype_of<T> == DType::float16) {
    return __half2float(__ushort_as_half(bits));
  } else {
    return __uint_as_float(uint32_t{bits} << (32 - 8 * sizeof(T)));
  }
}

/// The values of elements 4 * quad to 4 * quad + 3.
template <class T, int N>
__device__ inline Floats to_floats(Pack<T, N> x, int quad) {
  Floats values;
#pragma unroll
  for (int e = 0; e < 4; ++e) values[e] = to_float<T>(x.bits(4 * quad + e));
  return values;
}

/// `x` must be exact in `T`, unless that is float16.
template <class T>
__device__ inline BitsOf<T> from_float(float x) {
  if constexpr (dtype_of<T> == DType::float16) {
    return __half_as_ushort(__float2half_rn(x));
  } else {
    return BitsOf<T>(__float_as_uint(x) >> (32 - 8 * sizeof(T)));
  }
}

/// The two families of fp8 differ in their bias: a FNUZ code is worth half the same OCP code.
template <class Fp8>
inline constexpr instructions::Family family_of =
    format_of(dtype_of<Fp8>).has_negative_zero() ? instructions::Family::ocp
                                                 : instructions::Family::fnuz;

/// Whether the chip's instructions can convert this format. Any other takes the portable rules.
template <class Fp8>
inline constexpr bool has_instructions = [] {
  constexpr Format format = format_of(dtype_of<Fp8>);
  const int ocp_bias = format.bias - (format.has_negative_zero() ? 0 : 1);
  const bool is_e4m3 = format.mantissa_bits == 3 && ocp_bias == 7;
  const bool is_e5m2 = format.mantissa_bits == 2 && ocp_bias == 15;
  return instructions::family != instructions::Family::none && (is_e4m3 || is_e5m2);
}();

/// For each byte whose bit 6 is set, one unit of an fp8 exponent. In the top byte of any float,
/// that bit says that the magnitude is in the upper half of the type's binades.
template <int MantissaBits>
constexpr uint32_t binade_if_upper(uint32_t top_bytes) {
  return (top_bytes & in_each_byte(0x40)) >> (6 - MantissaBits);
}

}  // namespace nan8::device::detail
