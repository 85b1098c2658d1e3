/// Moves packs between memory and registers.
#pragma once

#include <algorithm>

#include "hip/platform.hpp"
#include "nan8/device/pack.hpp"

namespace nan8::gpu_backend {

using device::Pack;

template <class T>
inline constexpr int pack_size = std::max(tuning::pack_bytes / int{sizeof(T)}, 4);

/// `stream` is for data that won't be read again, and keeps it out of the caches.
enum class Access : uint8_t { cached, stream };

/// How far `address` lies beyond the start of an aligned pack, in elements.
template <int N, class T>
__device__ inline int skew_of(const T* address) {
  return int(reinterpret_cast<uintptr_t>(address) / sizeof(T) % N);
}

/// Whether a pack of `bytes` can be one access at every address that is a sum of those in `bits`.
constexpr bool allows_wide_access(uint64_t bits, int bytes) {
  return platform::has_unaligned_access || bits % std::min(bytes, int{tuning::pack_bytes}) == 0;
}

template <class T, int N>
inline constexpr int words_per_access = std::min(int{Pack<T, N>::word_count}, 4);

template <int N, class T>
__device__ inline Pack<T, N> load_wide(const T* from, Access access) {
  constexpr int words = words_per_access<T, N>;
  Pack<T, N> pack;
#pragma unroll
  for (int w = 0; w < pack.word_count; w += words) {
    platform::load_words<words, sizeof(T)>(pack.words + w, from + w * 4 / sizeof(T),
                                           access == Access::stream);
  }
  return pack;
}

template <class T, int N>
__device__ inline void store_wide(T* to, Pack<T, N> pack) {
  constexpr int words = words_per_access<T, N>;
#pragma unroll
  for (int w = 0; w < pack.word_count; w += words) {
    platform::stream_words<words, sizeof(T)>(to + w * 4 / sizeof(T), pack.words + w);
  }
}

/// The first `count` elements, and then the last of them again.
template <int N, class T>
__device__ inline Pack<T, N> load_strided(const T* from, int64_t stride, int count) {
  Pack<T, N> pack{};
#pragma unroll
  for (int i = 0; i < N; ++i) {
    pack.set_bits(i, *reinterpret_cast<const BitsOf<T>*>(from));
    if (i + 1 < count) from += stride;
  }
  return pack;
}

template <class T, int N>
__device__ inline void store_strided(T* to, int64_t stride, int count, Pack<T, N> pack) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count) *reinterpret_cast<BitsOf<T>*>(to + i * stride) = pack.bits(i);
  }
}

template <int N, class T>
__device__ inline Pack<T, N> load_repeated(const T* from) {
  return load_strided<N>(from, 0, 1);
}

}  // namespace nan8::gpu_backend
