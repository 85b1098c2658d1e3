/// The best element so far, as a lane holds it, and how lanes agree on theirs.
#pragma once

#include "hip/reduce/keys.hpp"
#include "hip/runtime/wave.hpp"

namespace nan8::gpu_backend {

/// Calls `f(0)` to `f(count - 1)`, for a count of at least 1 that all lanes share, and stops after
/// `Most`. It is unrolled, so that `f` can index an array that lives in registers.
template <int Most, int Next = 0, class F>
__device__ inline void for_first(int count, F f) {
  f(Next);
  if constexpr (Next + 1 < Most) {
    if (Next + 1 < count) for_first<Most, Next + 1>(count, f);
  }
}

/// A Candidate in fewer registers: `at` counts from the start of a chunk or a share.
template <class Bits>
struct Leader {
  using Key = typename Keys<Bits>::Key;
  static constexpr uint32_t nowhere = ~0U;

  Key key = Keys<Bits>::lowest;
  uint32_t at = nowhere;

  /// Where a search begins whose first element is at `first`. That one leads until it is beaten.
  static __device__ Leader starting_at(uint32_t first) { return {Keys<Bits>::lowest, first}; }

  /// Takes on the elements from `first` onward, which have these keys. An earlier one keeps a tie.
  template <size_t N>
  __device__ void meet(const std::array<Key, N>& keys, uint32_t first) {
    const Leader later = best_of(keys);
    if (later.key > key) *this = {later.key, first + later.at};
  }

 private:
  template <size_t N>
  static __device__ Leader best_of(const std::array<Key, N>& keys) {
    constexpr int last = int{N} - 1;
    if constexpr (Keys<Bits>::are_narrow) {
      // With the position counted down below the key, one maximum finds both.
      int32_t best = INT32_MIN;
#pragma unroll
      for (int i = 0; i <= last; ++i) best = max_of(best, keys[i] << 16 | (last - i));
      return {best >> 16, uint32_t(last - (best & 0xffff))};
    } else {
      Leader best{keys[0], 0};
#pragma unroll
      for (int i = 1; i <= last; ++i) {
        if (keys[i] > best.key) best = {keys[i], uint32_t(i)};
      }
      return best;
    }
  }
};

/// Gives every lane of each group of `lanes` lanes the best of their leaders. Two reductions of one
/// word each take fewer instructions than one of a pair.
template <class Bits>
__device__ inline Leader<Bits> agree_on_best(Leader<Bits> own, int lanes) {
  using Key = typename Keys<Bits>::Key;
  const Key key = group_reduce(own.key, lanes, [](Key a, Key b) { return max_of(a, b); });
  return {key, group_reduce(own.key == key ? own.at : own.nowhere, lanes,
                            [](uint32_t a, uint32_t b) { return min_of(a, b); })};
}

}  // namespace nan8::gpu_backend
