/// All that differs in device code between ROCm and CUDA, besides the conversion instructions.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hip/runtime/api.hpp"
#include "hip/runtime/tuning.hpp"

#ifndef NAN8_CUDA
#include <hip/hip_runtime.h>
#endif

namespace nan8::gpu_backend::platform {

/// `non_temporal` is for data that won't be read again, and keeps it out of the caches.
enum class Access : uint8_t { cached, non_temporal };

#ifdef NAN8_CUDA

/// Whether a wide access needs only its elements' alignment.
inline constexpr bool has_unaligned_access = false;

template <int Words, int Alignment>
using Chunk =
    std::conditional_t<Words == 4, uint4, std::conditional_t<Words == 2, uint2, uint32_t>>;

template <int Words, int Alignment, Access How>
__device__ inline void load_words(uint32_t* to, const void* from) {
  const auto* source = static_cast<const Chunk<Words, Alignment>*>(from);
  const auto chunk = How == Access::non_temporal ? __ldcs(source) : *source;
  memcpy(to, &chunk, sizeof(chunk));
}

template <int Words, int Alignment, Access How = Access::non_temporal>
__device__ inline void store_words(void* to, const uint32_t* from) {
  Chunk<Words, Alignment> chunk;
  memcpy(&chunk, from, sizeof(chunk));
  if constexpr (How == Access::non_temporal) {
    __stcs(static_cast<Chunk<Words, Alignment>*>(to), chunk);
  } else {
    *static_cast<Chunk<Words, Alignment>*>(to) = chunk;
  }
}

__device__ inline int32_t add_saturating(int32_t a, int32_t b) {
  int32_t sum;
  asm("add.sat.s32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
  return sum;
}

__device__ inline int32_t subtract_saturating(int32_t a, int32_t b) {
  int32_t difference;
  asm("sub.sat.s32 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(b));
  return difference;
}

template <class T>
__device__ inline T opaque(T word) {
  return word;
}

__device__ inline uint32_t shift_in_top_bit(uint32_t word, uint32_t from) {
  return __funnelshift_l(from, word, 1);
}

__device__ inline int trailing_zeros(uint32_t word) { return __ffs(int(word)) - 1; }

#else

/// Whether a wide access needs only its elements' alignment.
inline constexpr bool has_unaligned_access = true;

template <int Words, int Alignment>
struct Chunk {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the alignment
  typedef uint32_t Type __attribute__((vector_size(4 * Words), aligned(Alignment), may_alias));
};

template <int Words, int Alignment, Access How>
__device__ inline void load_words(uint32_t* to, const void* from) {
  const auto* source = static_cast<const typename Chunk<Words, Alignment>::Type*>(from);
  const auto chunk = How == Access::non_temporal ? __builtin_nontemporal_load(source) : *source;
  for (int i = 0; i < Words; ++i) to[i] = chunk[i];
}

template <int Words, int Alignment, Access How = Access::non_temporal>
__device__ inline void store_words(void* to, const uint32_t* from) {
  typename Chunk<Words, Alignment>::Type chunk;
  for (int i = 0; i < Words; ++i) chunk[i] = from[i];
  auto* target = static_cast<typename Chunk<Words, Alignment>::Type*>(to);
  if constexpr (How == Access::non_temporal) {
    __builtin_nontemporal_store(chunk, target);
  } else {
    *target = chunk;
  }
}

/// The same word in a vector register, with the compiler's knowledge of it wiped. That stops it
/// from rewriting an expression into a longer one, or from copying a constant anew for every use.
template <class T>
__device__ inline T opaque(T word) {
  asm("" : "+v"(word));
  return word;
}

// One instruction each.

__device__ inline int32_t add_saturating(int32_t a, int32_t b) {
  return __builtin_elementwise_add_sat(a, b);
}

__device__ inline int32_t subtract_saturating(int32_t a, int32_t b) {
  return __builtin_elementwise_sub_sat(a, b);
}

/// Shifts `word` left by one, and fills the gap with the top bit of `from`.
__device__ inline uint32_t shift_in_top_bit(uint32_t word, uint32_t from) {
  return __builtin_amdgcn_alignbit(word, from, 31);
}

/// `word` is not 0.
__device__ inline int trailing_zeros(uint32_t word) { return __builtin_ctz(word); }

#endif

}  // namespace nan8::gpu_backend::platform
