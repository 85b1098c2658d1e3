/// Finds largest finite magnitudes, in one and a half operations an element.
#pragma once

#include "hip/runtime/memory.hpp"
#include "nan8/device.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::gpu_backend {

/// A finite float64 stays finite, and a NaN keeps its sign.
template <class T>
__device__ inline uint32_t float32_bits(BitsOf<T> x) {
  if constexpr (sizeof(T) == 8) {
    constexpr rules::Format from = rules::format_of(DType::float64);
    const uint64_t magnitude = x & from.magnitude_mask();
    const uint32_t ceiling = magnitude < from.highest() ? rules::f32::largest : rules::f32::nan;
    const uint32_t rounded = rules::bits_of(float(std::bit_cast<double>(magnitude)));
    return min_of(rounded, ceiling) | (uint32_t(x >> 32) & rules::f32::sign);
  } else {
    return rules::bits_of(device::detail::to_float<T>(x));
  }
}

/// A key is a magnitude at the top of a word, raised until NaN and Inf wrap around to below zero's
/// key. The bits under the magnitude don't count.
template <class T>
struct AmaxKey {
  using Keyed = std::conditional_t<sizeof(T) == 8, float, T>;
  static constexpr int shift = 33 - 8 * int{sizeof(Keyed)};
  static constexpr uint32_t zero = -uint32_t(rules::format_of(dtype_of<Keyed>).highest() << shift);

  template <int N>
  static __device__ uint32_t of(Pack<T, N> pack, int i) {
    if constexpr (sizeof(T) == 2) {
      return (pack.words[i / 2] << (i % 2 == 0 ? shift : 1)) + zero;
    } else {
      return (float32_bits<T>(pack.bits(i)) << shift) + zero;
    }
  }

  static __device__ uint32_t magnitude(uint32_t key) {
    return float32_bits<Keyed>(BitsOf<Keyed>((key - zero) >> shift));
  }
};

/// The greatest key of whole packs, or of each of their columns.
template <int Scales>
struct GreatestKeys {
  uint32_t keys[Scales] = {};

  template <class T, int N>
  __device__ void meet(Pack<T, N> pack) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      keys[i % Scales] = max_of(keys[i % Scales], AmaxKey<T>::of(pack, i));
  }

  __device__ void hand_in(uint32_t* entries) {
#pragma unroll
    for (int i = 0; i < Scales; ++i) {
      atomicMax(entries + i, keys[i]);
      keys[i] = 0;
    }
  }
};

}  // namespace nan8::gpu_backend
