/// Finds largest finite magnitudes by their rules::AmaxKey, for all the elements of a word at once.
#pragma once

#include "hip/quantize/layout.hpp"
#include "hip/runtime/halves.hpp"
#include "hip/runtime/wave.hpp"
#include "nan8/device.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::gpu_backend::quantization {

/// The values that make their block's scale NaN, for codes that can't hold them. The search for an
/// amax passes over any other NaN or Inf.
struct Spoilers {
  Flag nans = 0;
  Flag saturates_infinities = 0;  ///< only with `nans`; without it an Inf spoils a block too
};

inline Spoilers spoilers_of(const QuantizeJob& job) {
  if (rules::format_of(job.to).has_nan()) return {};
  return {1, !rules::spoils_block(rules::f32::infinity, job.overflow)};
}

/// The greatest keys so far, in `Words` words. With as many as a pack has, each of its columns has
/// its own key. With one, they all share.
///
/// Keys are held doubled. That shifts the sign out, so a key takes one multiply-add and no mask.
/// NaN and Inf then wrap around to below the key of zero, as unsigned numbers. To find spoilers,
/// nothing is added, and they stay on top.
template <class T, int Words>
class GreatestKeys {
 public:
  static constexpr uint32_t key_of_zero(Spoilers spoilers) {
    return (1 - spoilers.nans) * 2 * uint32_t{rules::AmaxKey<T>::zero};
  }

  /// The float32 bits of a key's magnitude.
  static __device__ uint32_t magnitude_of(uint32_t key, Spoilers spoilers) {
    // For bfloat16, one shift both halves the magnitude and widens it.
    const uint32_t doubled = key - key_of_zero(spoilers);
    if constexpr (std::is_same_v<T, bfloat16>) return doubled << 15;
    return rules::bits_of(device::detail::to_float<T>(BitsOf<T>(doubled / 2)));
  }

  __device__ explicit GreatestKeys(Spoilers spoilers)
      : zeros_(device::detail::in_each_element<T>(key_of_zero(spoilers))),
        drops_infinities_(spoilers.saturates_infinities) {
#pragma unroll
    for (uint32_t& word : words_) word = zeros_;
  }

  template <int N>
  __device__ void meet(Pack<T, N> pack) {
#pragma unroll
    for (uint32_t& word : pack.words)
      word = sizeof(T) == 2 ? halves::multiply_add(word, twos_, zeros_) : 2 * word + zeros_;
    if (drops_infinities_) [[unlikely]] {
      keep_branch();
#pragma unroll
      for (uint32_t& keys : pack.words) keys = without_infinities(keys);
    }
#pragma unroll
    for (int i = 0; i < pack.word_count; ++i) {
      uint32_t& best = words_[i % Words];
      best =
          sizeof(T) == 2 ? halves::max_unsigned(best, pack.words[i]) : max_of(best, pack.words[i]);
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
  static __device__ uint32_t without_infinities(uint32_t keys) {
    constexpr uint32_t infinities =
        device::detail::in_each_element<T>(2 * rules::format_of(dtype_of<T>).highest());
    if constexpr (sizeof(T) == 4) return keys == infinities ? 0 : keys;
    return halves::multiply_add(keys, halves::min_unsigned(keys ^ infinities, halves::both(1)), 0);
  }

  uint32_t zeros_;
  Flag drops_infinities_;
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

/// How blocks get their scales.
struct ScaleChoice {
  rules::ChooseScale choose;
  Spoilers spoilers;

  /// The scale of a block whose greatest doubled key this is.
  template <class T>
  __device__ uint32_t scale_for(uint32_t key) const {
    const uint32_t amax = GreatestKeys<T, 1>::magnitude_of(key, spoilers);
    const uint32_t scale = choose(amax);
    return spoilers.nans && amax > rules::f32::largest ? rules::f32::nan : scale;
  }

  /// `amax_limit` is on the device, or null.
  __device__ void limit_by(const uint32_t* amax_limit) {
    if (amax_limit != nullptr) choose.amax_limit = min_of(choose.amax_limit, *amax_limit);
  }
};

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
