/// All that differs in device code between ROCm and CUDA, besides the conversion instructions.
#pragma once

#include <cstdint>
#include <cstring>  // rocPRIM 7.2 uses it without including it

#include "hip/runtime.hpp"
#include "hip/tuning.hpp"

#ifdef NAN8_CUDA
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#else
#include <hip/hip_runtime.h>

#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>
#endif

namespace nan8::gpu_backend::platform {

#ifdef NAN8_CUDA

/// Whether a wide access needs only its elements' alignment.
inline constexpr bool has_unaligned_access = false;

template <int Words, int Alignment>
using Chunk =
    std::conditional_t<Words == 4, uint4, std::conditional_t<Words == 2, uint2, uint32_t>>;

template <int Words, int Alignment>
__device__ inline void load_words(uint32_t* to, const void* from, bool stream) {
  const auto* source = static_cast<const Chunk<Words, Alignment>*>(from);
  const auto chunk = stream ? __ldcs(source) : *source;
  memcpy(to, &chunk, sizeof(chunk));
}

template <int Words, int Alignment>
__device__ inline void stream_words(void* to, const uint32_t* from) {
  Chunk<Words, Alignment> chunk;
  memcpy(&chunk, from, sizeof(chunk));
  __stcs(static_cast<Chunk<Words, Alignment>*>(to), chunk);
}

template <class T, class Op>
__device__ inline T block_reduce(T value, Op op) {
  using Primitive = cub::BlockReduce<T, tuning::block_size>;
  __shared__ typename Primitive::TempStorage storage;
  return Primitive(storage).Reduce(value, op);
}

template <class T, class Op>
__device__ inline T block_exclusive_scan(T value, T initial, Op op) {
  using Primitive = cub::BlockScan<T, tuning::block_size, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Primitive::TempStorage storage;
  Primitive(storage).ExclusiveScan(value, value, initial, op);
  return value;
}

#else

/// Whether a wide access needs only its elements' alignment.
inline constexpr bool has_unaligned_access = true;

template <int Words, int Alignment>
struct Chunk {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the alignment
  typedef uint32_t Type __attribute__((vector_size(4 * Words), aligned(Alignment), may_alias));
};

template <int Words, int Alignment>
__device__ inline void load_words(uint32_t* to, const void* from, bool stream) {
  const auto* source = static_cast<const typename Chunk<Words, Alignment>::Type*>(from);
  const auto chunk = stream ? __builtin_nontemporal_load(source) : *source;
  for (int i = 0; i < Words; ++i) to[i] = chunk[i];
}

template <int Words, int Alignment>
__device__ inline void stream_words(void* to, const uint32_t* from) {
  typename Chunk<Words, Alignment>::Type chunk;
  for (int i = 0; i < Words; ++i) chunk[i] = from[i];
  __builtin_nontemporal_store(chunk, static_cast<typename Chunk<Words, Alignment>::Type*>(to));
}

/// The result is valid in thread 0. Two calls for the same `T` need a barrier between them.
template <class T, class Op>
__device__ inline T block_reduce(T value, Op op) {
  using Primitive = rocprim::block_reduce<T, tuning::block_size>;
  __shared__ typename Primitive::storage_type storage;
  Primitive().reduce(value, value, storage, op);
  return value;
}

/// Two calls for the same `T` need a barrier between them.
template <class T, class Op>
__device__ inline T block_exclusive_scan(T value, T initial, Op op) {
  using Primitive = rocprim::block_scan<T, tuning::block_size>;
  __shared__ typename Primitive::storage_type storage;
  Primitive().exclusive_scan(value, value, initial, storage, op);
  return value;
}

#endif

}  // namespace nan8::gpu_backend::platform
