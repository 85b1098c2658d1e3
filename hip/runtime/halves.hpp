/// Integer arithmetic on both 16-bit halves of a word at once. On AMD each is one instruction.
#pragma once

#include <bit>
#include <cstdint>

#include "hip/runtime/platform.hpp"

namespace nan8::gpu_backend::halves {

constexpr uint32_t both(uint16_t half) { return half * 0x00010001U; }

#ifdef NAN8_CUDA

__device__ inline uint32_t add(uint32_t a, uint32_t b) { return __vadd2(a, b); }
__device__ inline uint32_t add_saturating(uint32_t a, uint32_t b) { return __vaddss2(a, b); }
__device__ inline uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
  return __byte_perm(a * b + c, (a >> 16) * (b >> 16) + (c >> 16), 0x5410);
}
__device__ inline uint32_t subtract_or_zero(uint32_t a, uint32_t b) { return __vsubus2(a, b); }
__device__ inline uint32_t max_unsigned(uint32_t a, uint32_t b) { return __vmaxu2(a, b); }
__device__ inline uint32_t min_unsigned(uint32_t a, uint32_t b) { return __vminu2(a, b); }
__device__ inline uint32_t max_signed(uint32_t a, uint32_t b) { return __vmaxs2(a, b); }
__device__ inline uint32_t min_signed(uint32_t a, uint32_t b) { return __vmins2(a, b); }
__device__ inline uint32_t sign_masks(uint32_t a) { return __vcmplts2(a, 0); }

#else

using Unsigned = uint16_t __attribute__((ext_vector_type(2)));
using Signed = int16_t __attribute__((ext_vector_type(2)));

__device__ inline Unsigned as_unsigned(uint32_t a) { return std::bit_cast<Unsigned>(a); }
__device__ inline Signed as_signed(uint32_t a) { return std::bit_cast<Signed>(a); }

__device__ inline uint32_t add(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(as_unsigned(a) + as_unsigned(b));
}
/// Signed.
__device__ inline uint32_t add_saturating(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_add_sat(as_signed(a), as_signed(b)));
}
__device__ inline uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c) {
  return std::bit_cast<uint32_t>(as_unsigned(a) * as_unsigned(b) + as_unsigned(c));
}
/// Unsigned, and 0 where `b` is the greater.
__device__ inline uint32_t subtract_or_zero(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_sub_sat(as_unsigned(a), as_unsigned(b)));
}
__device__ inline uint32_t max_unsigned(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_max(as_unsigned(a), as_unsigned(b)));
}
__device__ inline uint32_t min_unsigned(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_min(as_unsigned(a), as_unsigned(b)));
}
__device__ inline uint32_t max_signed(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_max(as_signed(a), as_signed(b)));
}
__device__ inline uint32_t min_signed(uint32_t a, uint32_t b) {
  return std::bit_cast<uint32_t>(__builtin_elementwise_min(as_signed(a), as_signed(b)));
}
/// FFFF for a half whose top bit is set, and 0 for the others.
__device__ inline uint32_t sign_masks(uint32_t a) {
  return std::bit_cast<uint32_t>(as_signed(a) >> 15);
}

#endif

}  // namespace nan8::gpu_backend::halves
