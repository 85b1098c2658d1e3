/// Finds largest finite magnitudes by their rules::AmaxKey, for all the elements of a word at once.
#pragma once

#include "hip/quantize/layout.hpp"
#include "hip/runtime/halves.hpp"
#include "hip/runtime/wave.hpp"
#include "nan8/device.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::gpu_backend::quantization {

/// The greatest keys so far, in `Words` words. With as many as a pack has, each of its columns has
/// its own key. With one, they all share.
///
/// Keys are held doubled. That shifts the sign out, so a key takes one multiply-add and no mask.
/// NaN and Inf then wrap around to below the key of zero, as unsigned numbers.
template <class T, int Words>
class GreatestKeys {
 public:
  static constexpr uint32_t zero = 2 * uint32_t{rules::AmaxKey<T>::zero};

  __device__ GreatestKeys() {
#pragma unroll
    for (uint32_t& word : words_) word = device::detail::in_each_element<T>(zero);
  }

  template <int N>
  __device__ void meet(Pack<T, N> pack) {
#pragma unroll
    for (int i = 0; i < pack.word_count; ++i) {
      uint32_t& best = words_[i % Words];
      if constexpr (sizeof(T) == 2) {
        best = halves::max_unsigned(best,
                                    halves::multiply_add(pack.words[i], twos_, halves::both(zero)));
      } else {
        best = max_of(best, 2 * pack.words[i] + zero);
      }
    }
  }

  __device__ uint32_t of_column(int i) const {
    return sizeof(T) == 2 ? uint16_t(words_[i / 2] >> (i % 2 * 16)) : words_[i];
  }

  __device__ uint32_t of_all() const {
    static_assert(Words == 1);
    return sizeof(T) == 2 ? max_of(of_column(0), of_column(1)) : of_column(0);
  }

 private:
  uint32_t words_[Words];
  // Hidden from the compiler, which would turn the multiply-add by 2 into a shift and an add.
  uint32_t twos_ = sizeof(T) == 2 ? platform::opaque(halves::both(2)) : 0;
};

struct Greater {
  __device__ uint32_t operator()(uint32_t a, uint32_t b) const { return max_of(a, b); }

  template <size_t N>
  __device__ auto operator()(std::array<uint32_t, N> a, std::array<uint32_t, N> b) const {
#pragma unroll
    for (size_t i = 0; i < N; ++i) a[i] = max_of(a[i], b[i]);
    return a;
  }
};

/// The greatest key in each group of lanes. The first two branches are special cases of the last:
/// there the compiler knows the group's size, or that it fits a wave, and drops the tests for it.
__device__ inline uint32_t greatest_in_group(uint32_t key, int lanes) {
  if (lanes == tuning::largest_workgroup)
    return group_reduce(key, tuning::largest_workgroup, Greater{});
  if (lanes <= wave::size) return wave::reduce(key, lanes, Greater{});
  return group_reduce(key, lanes, Greater{});
}

/// The scale of a block whose greatest doubled key this is.
template <class T>
__device__ inline uint32_t scale_for(const rules::ChooseScale& choose, uint32_t key) {
  // For bfloat16, one shift both halves the magnitude and widens it.
  const uint32_t doubled = key - GreatestKeys<T, 1>::zero;
  if constexpr (std::is_same_v<T, bfloat16>) return choose(doubled << 15);
  return choose(rules::bits_of(device::detail::to_float<T>(BitsOf<T>(doubled / 2))));
}

/// A word in shared memory for each column of each cell in a tile, where cells are one pack wide.
template <int N>
class ColumnTable {
 public:
  static constexpr int capacity = 1 << tuning::column_table_bits;

  __device__ explicit ColumnTable(const TileLayout& layout) : layout_(layout) {}

  __device__ uint32_t& operator[](int entry) const {
    __shared__ uint32_t words[capacity];
    return words[entry];
  }

  /// The entry of the first column in this lane's packs.
  __device__ int own_entry() const {
    return (layout_.down.group.of_lane() << layout_.across.group_bits |
            layout_.across.group.of_lane()) *
           N;
  }

  /// Shares the entries out among the lanes.
  template <class F>
  __device__ void for_each_entry(F f) const {
    const int count = N << (layout_.across.group_bits + layout_.down.group_bits);
#pragma unroll 1
    for (int entry = int(threadIdx.x); entry < count; entry += layout_.lanes) f(entry);
  }

  /// Leaves each entry with the greatest of the lanes' keys. The whole workgroup has to call it.
  template <class T, int Words>
  __device__ void reduce(const GreatestKeys<T, Words>& keys) const {
    for_each_entry([&](int entry) { (*this)[entry] = 0; });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N; ++i) atomicMax(&(*this)[own_entry() + i], keys.of_column(i));
    __syncthreads();
  }

 private:
  TileLayout layout_;
};

}  // namespace nan8::gpu_backend::quantization
