/// Moves packs between memory and registers.
#pragma once

#include "hip/runtime/platform.hpp"
#include "host/plan/axes.hpp"
#include "nan8/device/pack.hpp"
#include "nan8/rules/by_value.hpp"

namespace nan8::gpu_backend {

using device::Pack;
using platform::Access;

/// A bool in a kernel's argument. The scalar unit loads only whole words, so a byte would cost a
/// trip through the vector memory path before the first useful load.
using Flag = int32_t;

/// The elements in a pack: as many as the widest access holds, but at least the four that
/// conversions work on.
template <class T>
inline constexpr int pack_size = max_of(tuning::pack_bytes / int{sizeof(T)}, 4);

/// How many packs of `T` a lane loads before it waits.
template <class T>
inline constexpr int packs_in_flight = tuning::bytes_in_flight / (pack_size<T> * int{sizeof(T)});

/// How far `address` lies beyond the start of an aligned pack, in elements.
template <int N, class T>
__device__ inline int skew_of(const T* address) {
  return int(reinterpret_cast<uintptr_t>(address) / sizeof(T) % N);
}

/// Whether a pack of `bytes` can be one access. `bits` is the OR of its array's address and strides
/// in bytes, and so has the alignment that all its packs share.
constexpr bool allows_wide_access(uint64_t bits, int bytes) {
  return platform::has_unaligned_access || bits % min_of(bytes, tuning::pack_bytes) == 0;
}

/// Whether each pack of `n` along axis 0, counted from the start of a row, can be one access.
inline bool has_wide_packs(const void* data, const Axes& axes, int operand, int bytes, int n) {
  auto bits = reinterpret_cast<uintptr_t>(data);
  for (int i = 1; i < axes.rank; ++i) bits |= axes.axis[i].stride[operand] * bytes;
  return axes.axis[0].stride[operand] == 1 && allows_wide_access(bits, n * bytes);
}

template <class T, int N>
inline constexpr int words_per_access = min_of(Pack<T, N>::word_count, 4);

template <int N, Access How, class T>
__device__ inline Pack<T, N> load_wide(const T* from) {
  constexpr int words = words_per_access<T, N>;
  Pack<T, N> pack;
  platform::load_words<words, sizeof(T), How>(pack.words, from);
  if constexpr (Pack<T, N>::word_count > words)
    platform::load_words<words, sizeof(T), How>(pack.words + words, from + N / 2);
  return pack;
}

// Not a loop over the accesses: LLVM sinks a store out of one, and drops its non-temporal hint.
template <Access How = Access::non_temporal, class T, int N>
__device__ inline void store_wide(T* to, Pack<T, N> pack) {
  constexpr int words = words_per_access<T, N>;
  platform::store_words<words, sizeof(T), How>(to, pack.words);
  if constexpr (sizeof(T) == 8)
    platform::store_words<words, 8, How>(to + N / 2, pack.words + words);
}

/// Makes the compiler finish computing a pack here, and so wait here for the loads that it needs.
/// Call it on all of a lane's results before the first conditional store. CDNA counts loads and
/// stores with one counter, so a later wait for a load would wait for the earlier stores too.
template <class T, int N>
__device__ inline void settle([[maybe_unused]] Pack<T, N>& pack) {
#ifdef __AMDGPU__
#pragma unroll
  for (uint32_t& word : pack.words) asm volatile("" : "+v"(word));
#endif
}

/// LLVM merges two branches whose accesses differ only in their cache hints, and drops the hints.
/// Calling this first and last in one of the branches prevents that. It is no instruction.
__device__ inline void keep_branch() { asm volatile(""); }

/// A quad is four elements. This moves each quad one place down, puts `last` on top and returns
/// the one that fell out. Registers can't be indexed, so this is how a loop that isn't unrolled
/// fills or empties a pack.
template <class T, int N>
__device__ inline Pack<T, 4> shift_quads(Pack<T, N>& pack, Pack<T, 4> last) {
  const Pack<T, 4> first = pack.quad(0);
#pragma unroll
  for (int q = 0; q + 1 < N / 4; ++q) pack.set_quad(q, pack.quad(q + 1));
  pack.set_quad(N / 4 - 1, last);
  return first;
}

/// Fills a pack element by element. Each call of `next` gives the address of one.
template <int N, class T, class Next>
__device__ inline Pack<T, N> gather(Next next) {
  Pack<T, N> pack{};
#pragma unroll 1
  for (int q = 0; q < N / 4; ++q) {
    Pack<T, 4> quad{};
#pragma unroll
    for (int i = 0; i < 4; ++i) quad.set_bits(i, *reinterpret_cast<const BitsOf<T>*>(next()));
    shift_quads(pack, quad);
  }
  return pack;
}

/// Loads `count` elements, and repeats the last of them in the rest of the pack.
template <int N, class T>
__device__ inline Pack<T, N> load_strided(const T* from, int64_t stride, int count) {
  return gather<N, T>([&] {
    const T* element = from;
    if (--count > 0) from += stride;
    return element;
  });
}

template <class T, int N>
__device__ inline void store_strided(T* to, int64_t stride, int count, Pack<T, N> pack) {
#pragma unroll 1
  for (int first = 0; first < count; first += 4) {
    const Pack<T, 4> quad = shift_quads(pack, {});
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (first + i < count)
        *reinterpret_cast<BitsOf<T>*>(to + (first + i) * stride) = quad.bits(i);
    }
  }
}

template <int N, class T>
constexpr Pack<T, N> repeated(BitsOf<T> code) {
  Pack<T, N> pack{};
  for (int i = 0; i < N; ++i) pack.set_bits(i, code);
  return pack;
}

template <int N, class T>
__device__ inline Pack<T, N> load_repeated(const T* from) {
  return repeated<N, T>(*reinterpret_cast<const BitsOf<T>*>(from));
}

}  // namespace nan8::gpu_backend
