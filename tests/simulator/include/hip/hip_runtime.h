/// The simulator's stand-in for HIP's device language, for the host compiler.
#pragma once

#include <bit>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <utility>

#include "hip/hip_runtime_api.h"
#include "hip/hip_vector_types.h"
#include "tests/simulator/cross_lane.hpp"
#include "tests/simulator/fp8_instructions.hpp"
#include "tests/simulator/scheduler.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): these are HIP's own names

#define __host__
#define __device__
#define __global__
#define __launch_bounds__(...)
// One workgroup runs at a time, and finds what the workgroup before it left.
#define __shared__ static
#define HIP_DYNAMIC_SHARED(type, name) \
  auto*(name) = static_cast<std::add_pointer_t<type>>(simulator::launch_shared_memory());

// The host's non-temporal accesses would need alignment.
#define __builtin_nontemporal_load(from) (*(from))
#define __builtin_nontemporal_store(value, ...) (*(__VA_ARGS__) = (value))
#define __hip_assert assert

inline void __syncthreads(int line = __builtin_LINE()) { simulator::barrier(false, line); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  return simulator::barrier(vote != 0, line);
}

inline int __clz(int x) { return std::countl_zero(uint32_t(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __popc(uint32_t x) { return std::popcount(x); }
inline int __popcll(uint64_t x) { return std::popcount(x); }
inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline uint32_t __float_as_uint(float x) { return std::bit_cast<uint32_t>(x); }
inline float __uint_as_float(uint32_t x) { return std::bit_cast<float>(x); }

// v_max_f32 and v_min_f32 order the zeros and drop a quiet NaN, but a signalling NaN gives NaN.
inline float v_min_max_f32(float a, float b, bool is_max) {
  const auto is_signalling = [](float x) { return x != x && (__float_as_uint(x) & 0x400000) == 0; };
  if (is_signalling(a) || is_signalling(b) || (a != a && b != b)) {
    return __uint_as_float(simulator::garbage() | 0x7fc00000);
  }
  if (a != a || b != b) return a != a ? b : a;
  return (a == b ? std::signbit(a) : a < b) == is_max ? b : a;
}
#define fmaxf(a, b) v_min_max_f32(a, b, true)
#define fminf(a, b) v_min_max_f32(a, b, false)
#define __builtin_canonicalizef(x) __uint_as_float(__float_as_uint(x) | ((x) != (x) ? 0x400000 : 0))

inline uint32_t __builtin_amdgcn_perm(uint32_t high, uint32_t low, uint32_t selectors) {
  assert((selectors & 0xf8f8f8f8) == 0 && "the constant and sign selectors aren't modelled");
  const uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 32; i += 8) result |= uint32_t(bytes >> (selectors >> i & 7) * 8 & 0xff) << i;
  return result;
}

inline uint32_t __builtin_amdgcn_alignbit(uint32_t high, uint32_t low, int shift) {
  return uint32_t((uint64_t{high} << 32 | low) >> shift);
}

// Lanes only take turns at barriers and cross-lane operations, so these are atomic as they stand.
template <class T, class U>
T atomicAdd(T* at, U value) {
  return std::exchange(*at, *at + value);
}
template <class T, class U>
T atomicOr(T* at, U value) {
  return std::exchange(*at, *at | value);
}
template <class T, class U>
T atomicMin(T* at, U value) {
  return std::exchange(*at, value < *at ? value : *at);
}
template <class T, class U>
T atomicMax(T* at, U value) {
  return std::exchange(*at, value > *at ? value : *at);
}
#define __hip_atomic_fetch_max(at, value, ...) atomicMax(at, value)

// rocPRIM's headers mention the rest. Nothing that nan8 uses calls them, so none is defined.
#define __HIP_MEMORY_SCOPE_AGENT 0
// clang-format off
template <class T> T atomicInc(T*, T);
template <class T> T atomicCAS(T*, T, T);
template <class T> T atomicExch(T*, T);
template <class T> T unsafeAtomicAdd(T*, T);
#define __hip_atomic_load(at, ...) (*(at))
#define __hip_atomic_store(at, value, ...) (*(at) = (value))
// clang-format on
int __ffsll(uint64_t);
void __threadfence();
void __threadfence_block();
void __threadfence_system();
void __builtin_amdgcn_s_waitcnt(int);
bool __builtin_amdgcn_is_shared(const void*);
bool __builtin_amdgcn_is_private(const void*);

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
