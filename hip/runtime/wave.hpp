/// What the lanes of a wave do together, through registers and with no barrier. Every lane of the
/// wave has to make each of these calls.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>  // rocPRIM 7.2 uses it without including it

#include "hip/runtime/platform.hpp"
#include "nan8/rules/by_value.hpp"

#ifdef NAN8_CUDA
#include <cub/warp/warp_scan.cuh>
#else
#include <rocprim/intrinsics/thread.hpp>
#include <rocprim/warp/warp_scan.hpp>
#endif

namespace nan8::gpu_backend::wave {

/// Only device code may rely on this: one library holds code for chips of both sizes.
#ifdef __GFX9__
inline constexpr int size = 64;
#else
inline constexpr int size = 32;
#endif

__device__ inline int lane() { return int(threadIdx.x % size); }

/// Applies `move`, which takes and gives an int, to each 32-bit word of a value.
template <class T, class Move>
__device__ inline T by_words(T value, Move move) {
  auto words = std::bit_cast<std::array<int, sizeof(T) / 4>>(value);
#pragma unroll
  for (int& word : words) word = move(word);
  return std::bit_cast<T>(words);
}

#ifdef NAN8_CUDA

inline constexpr uint32_t all_lanes = ~0U;

__device__ inline uint64_t ballot(bool vote) { return __ballot_sync(all_lanes, vote); }
__device__ inline void synchronize() { __syncwarp(); }

template <class T>
__device__ inline T read_lane(T value, int source) {
  return by_words(value, [&](int word) { return __shfl_sync(all_lanes, word, source); });
}

template <class T>
__device__ inline T uniform(T value) {
  return value;
}

template <class T, class Op>
__device__ inline T scan(T value, Op op) {
  typename cub::WarpScan<T>::TempStorage unused;
  cub::WarpScan<T>(unused).InclusiveScan(value, value, op);
  return value;
}

template <int Source, class T>
__device__ inline T from_quad(T value) {
  return by_words(value, [](int word) { return __shfl_sync(all_lanes, word, Source, 4); });
}

template <int Half>
__device__ inline int from_other_half(int word) {
  return __shfl_xor_sync(all_lanes, word, Half);
}

#else

/// A bit for each lane that votes true.
__device__ inline uint64_t ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }

/// Orders this wave's accesses to shared memory. Its lanes run in step, so this is no instruction.
__device__ inline void synchronize() { rocprim::wave_barrier(); }

/// The value of the lane `source`, which all lanes agree on.
template <class T>
__device__ inline T read_lane(T value, int source) {
  return by_words(value, [&](int word) { return __builtin_amdgcn_readlane(word, source); });
}

/// Tells the compiler that all lanes hold this value, which moves the work that follows from it to
/// the scalar unit.
template <class T>
__device__ inline T uniform(T value) {
  return by_words(value, [](int word) { return __builtin_amdgcn_readfirstlane(word); });
}

/// Folds the values of this lane and those below it.
template <class T, class Op>
__device__ inline T scan(T value, Op op) {
  using Scan = rocprim::warp_scan<T, size>;
  typename Scan::storage_type unused;
  Scan().inclusive_scan(value, value, unused, op);
  return value;
}

/// In each aligned group of four lanes, the value of its lane `Source`.
template <int Source, class T>
__device__ inline T from_quad(T value) {
  return by_words(value, [](int word) {
    return __builtin_amdgcn_mov_dpp(word, Source * 0b01'01'01'01, 0xf, 0xf, true);
  });
}

/// In each aligned group of 2 * `Half` lanes, the word of some lane in the group's other half. Up
/// to 16 lanes this is a DPP modifier, which the compiler folds into the next instruction.
template <int Half>
__device__ inline int from_other_half(int word) {
  constexpr int swap_neighbours = 0xb1, swap_pairs = 0x4e, mirror_8 = 0x141, mirror_16 = 0x140;
  constexpr int swap_sixteens = 0x401f;
  if constexpr (Half <= 8) {
    constexpr int control = std::array<int, 4>{swap_neighbours, swap_pairs, mirror_8,
                                               mirror_16}[std::countr_zero(unsigned{Half})];
    return __builtin_amdgcn_mov_dpp(word, control, 0xf, 0xf, true);
  } else if constexpr (Half == 16) {
    return __builtin_amdgcn_ds_swizzle(word, swap_sixteens);
  } else {
    return __builtin_amdgcn_ds_bpermute((lane() ^ Half) * 4, word);
  }
}

#endif

template <class T>
__device__ inline T running_maximum(T value) {
  return scan(value, [](T a, T b) { return max_of(a, b); });
}

__device__ inline int running_sum(int value) {
  return scan(value, [](int a, int b) { return a + b; });
}

/// How many lanes vote true.
__device__ inline int count(bool vote) { return int(__popcll(ballot(vote))); }

/// Reduces each aligned group of `lanes` lanes, a power of two, and gives all of them the result.
/// More lanes than the wave has mean the whole wave. `op` is commutative. rocPRIM's warp_reduce
/// would need the group's size at compile time, and so a kernel for each.
template <int Half = 1, class T, class Op>
__device__ inline T reduce(T value, int lanes, Op op) {
  if constexpr (Half < size) {
    if (lanes <= Half) return value;
    const T other = by_words(value, [](int word) { return from_other_half<Half>(word); });
    return reduce<2 * Half>(op(value, other), lanes, op);
  } else {
    return value;
  }
}

}  // namespace nan8::gpu_backend::wave

namespace nan8::gpu_backend {

/// wave::reduce for groups of up to a whole workgroup. Groups that span waves meet in shared
/// memory, at the cost of one barrier; two such calls for one `T` and `Op` need another in between.
template <class T, class Op>
__device__ inline T group_reduce(T value, int lanes, Op op) {
  value = wave::reduce(value, lanes, op);
  if (lanes <= wave::size) return value;
  using Words = std::array<int, sizeof(T) / 4>;  // shared memory can't run T's initializers
  __shared__ Words of_waves[tuning::largest_workgroup / wave::size];
  const uint32_t own_wave = threadIdx.x / wave::size;
  const uint32_t waves = uint32_t(lanes) / wave::size;
  of_waves[own_wave] = std::bit_cast<Words>(value);
  __syncthreads();
  const uint32_t source = (own_wave & ~(waves - 1)) | (threadIdx.x & (waves - 1));
  return wave::reduce(std::bit_cast<T>(of_waves[source]), int(waves), op);
}

}  // namespace nan8::gpu_backend
