/// The bare instructions of the GPU that is being compiled for. Its conversions differ from other
/// chips' on overflow, NaN and -0, so use them through nan8/device.hpp, which gives them no such
/// input.
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#else
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#endif

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace nan8::device::instructions {

enum class Family : uint8_t { none, ocp, fnuz };

#if defined(__gfx942__)
inline constexpr Family family = Family::fnuz;
#elif defined(__gfx950__) || defined(__gfx1200__) || defined(__gfx1201__) || __CUDA_ARCH__ >= 890
inline constexpr Family family = Family::ocp;
#else
inline constexpr Family family = Family::none;
#endif

using Floats = std::array<float, 4>;

#ifdef __CUDACC__

template <int MantissaBits>
__device__ inline uint32_t encode(Floats x) {
  constexpr auto format = MantissaBits == 3 ? __NV_E4M3 : __NV_E5M2;
  return __nv_cvt_float2_to_fp8x2({x[0], x[1]}, __NV_SATFINITE, format) |
         uint32_t{__nv_cvt_float2_to_fp8x2({x[2], x[3]}, __NV_SATFINITE, format)} << 16;
}

template <int MantissaBits>
__device__ inline Floats decode(uint32_t codes) {
  constexpr auto format = MantissaBits == 3 ? __NV_E4M3 : __NV_E5M2;
  const float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(uint16_t(codes), format));
  const float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(uint16_t(codes >> 16), format));
  return {low.x, low.y, high.x, high.y};
}

/// Picks four of the eight bytes of `low` and `high`.
template <int B0, int B1, int B2, int B3>
__device__ inline uint32_t pick_bytes(uint32_t low, uint32_t high) {
  return __byte_perm(low, high, B0 | B1 << 4 | B2 << 8 | B3 << 12);
}

/// Replaces each byte of `indices`, which is below 8, with that byte of `table`.
__device__ inline uint32_t look_up(uint64_t table, uint32_t indices) {
  const uint32_t nibbles = pick_bytes<0, 2, 0, 2>(indices | indices >> 4, 0);
  return __byte_perm(uint32_t(table), uint32_t(table >> 32), nibbles);
}

/// A NaN gives one of the bounds.
__device__ inline float clamp(float x, float bound) { return fminf(fmaxf(x, -bound), bound); }

/// The word of the lane whose number is this one's XOR `mask`, which is below 32.
__device__ inline int swap_lanes(int word, int mask) { return __shfl_xor_sync(~0U, word, mask); }

/// The unsigned minimum of each 16-bit half.
__device__ inline uint32_t min_of_halves(uint32_t a, uint32_t b) { return __vminu2(a, b); }

__device__ inline Floats multiply(Floats a, Floats b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]};
}

__device__ inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return {fmaf(a[0], b[0], c[0]), fmaf(a[1], b[1], c[1]), fmaf(a[2], b[2], c[2]),
          fmaf(a[3], b[3], c[3])};
}

#else

// Builtins rather than assembly: a write to half a register has a hazard that the compiler pads.
template <int MantissaBits>
__device__ inline uint32_t encode(Floats x) {
  if constexpr (MantissaBits == 3) {
    const int low = __builtin_amdgcn_cvt_pk_fp8_f32(x[0], x[1], __float_as_int(x[0]), false);
    return __builtin_amdgcn_cvt_pk_fp8_f32(x[2], x[3], low, true);
  } else {
    const int low = __builtin_amdgcn_cvt_pk_bf8_f32(x[0], x[1], __float_as_int(x[0]), false);
    return __builtin_amdgcn_cvt_pk_bf8_f32(x[2], x[3], low, true);
  }
}

template <int MantissaBits>
__device__ inline Floats decode(uint32_t codes) {
  if constexpr (MantissaBits == 3) {
    const auto low = __builtin_amdgcn_cvt_pk_f32_fp8(int(codes), false);
    const auto high = __builtin_amdgcn_cvt_pk_f32_fp8(int(codes), true);
    return {low[0], low[1], high[0], high[1]};
  } else {
    const auto low = __builtin_amdgcn_cvt_pk_f32_bf8(int(codes), false);
    const auto high = __builtin_amdgcn_cvt_pk_f32_bf8(int(codes), true);
    return {low[0], low[1], high[0], high[1]};
  }
}

/// Picks four of the eight bytes of `low` and `high`.
template <int B0, int B1, int B2, int B3>
__device__ inline uint32_t pick_bytes(uint32_t low, uint32_t high) {
  return __builtin_amdgcn_perm(high, low, B0 | B1 << 8 | B2 << 16 | B3 << 24);
}

/// Replaces each byte of `indices`, which is below 8, with that byte of `table`.
__device__ inline uint32_t look_up(uint64_t table, uint32_t indices) {
  return __builtin_amdgcn_perm(uint32_t(table >> 32), uint32_t(table), indices);
}

/// A NaN gives one of the bounds.
__device__ inline float clamp(float x, float bound) {
#ifdef __AMDGPU__
  return __builtin_amdgcn_fmed3f(x, -bound, bound);
#else
  return fminf(fmaxf(x, -bound), bound);
#endif
}

/// The word of the lane whose number is this one's XOR `mask`, which is below 32.
__device__ inline int swap_lanes(int word, int mask) { return __shfl_xor(word, mask, 32); }

/// The unsigned minimum of each 16-bit half.
__device__ inline uint32_t min_of_halves(uint32_t a, uint32_t b) {
  using Halves = uint16_t __attribute__((ext_vector_type(2)));
  return std::bit_cast<uint32_t>(
      __builtin_elementwise_min(std::bit_cast<Halves>(a), std::bit_cast<Halves>(b)));
}

/// Written on pairs, because CDNA multiplies two floats in one instruction.
__device__ inline Floats multiply(Floats a, Floats b) {
  using Pair = float __attribute__((ext_vector_type(2)));
  const Pair low = Pair{a[0], a[1]} * Pair{b[0], b[1]};
  const Pair high = Pair{a[2], a[3]} * Pair{b[2], b[3]};
  return {low[0], low[1], high[0], high[1]};
}

/// Fused, and likewise on pairs.
__device__ inline Floats multiply_add(Floats a, Floats b, Floats c) {
  using Pair = float __attribute__((ext_vector_type(2)));
  const auto pair = [&](int i) {
    return __builtin_elementwise_fma(Pair{a[i], a[i + 1]}, Pair{b[i], b[i + 1]},
                                     Pair{c[i], c[i + 1]});
  };
  const Pair low = pair(0), high = pair(2);
  return {low[0], low[1], high[0], high[1]};
}

#endif

// These instructions also apply a scale's exponent. They are given 1, because a block of zeros has
// the scale 2^-127, which is subnormal, and no source says what they make of that.
#ifdef __gfx950__

/// Rounds four floats to fp4, into one half of `codes`.
template <int Half>
__device__ inline uint32_t encode_fp4(uint32_t codes, Floats x) {
  codes = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(codes, x[0], x[1], 1.0F, 2 * Half);
  return __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(codes, x[2], x[3], 1.0F, 2 * Half + 1);
}

template <int Half>
__device__ inline Floats decode_fp4(uint32_t codes) {
  const auto low = __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(codes, 1.0F, 2 * Half);
  const auto high = __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(codes, 1.0F, 2 * Half + 1);
  return {low[0], low[1], high[0], high[1]};
}

#endif

}  // namespace nan8::device::instructions
