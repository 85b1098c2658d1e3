/// The entries that a lane holds at one time, and how it loads them from a row.
#pragma once

#include "hip/reduce/leader.hpp"
#include "hip/topk/row.hpp"
#include "hip/topk/tuning.hpp"

namespace nan8::gpu_backend {

/// A few packs of `N` entries. All lanes of a wave have the same number of packs.
template <class Bits, int N>
struct Batch {
  using Entry = typename Entries<Bits>::Entry;
  static constexpr int most_packs = tuning::batch_size<Bits> / N;

  int packs;
  Entry entries[most_packs][N];  ///< `none` where there is no element

  template <class F>
  __device__ void for_packs(F f) const {
    for_first<most_packs>(packs, f);
  }

  template <class F>
  __device__ void for_each(F f) {
    for_packs([&](int p) {
#pragma unroll
      for (Entry& entry : entries[p]) f(entry);
    });
  }

  __device__ Entry best() const {
    // Two maxima of words take fewer instructions than one of entries.
    using E = Entries<Bits>;
    auto key = Keys<Bits>::lowest;
    for_packs([&](int p) {
#pragma unroll
      for (const Entry entry : entries[p]) key = max_of(key, E::key_of(entry));
    });
    uint32_t low_word = 0;
    for_packs([&](int p) {
      std::array<bool, N> have_key;
#pragma unroll
      for (int i = 0; i < N; ++i) have_key[i] = E::key_of(entries[p][i]) == key;
      finish_comparisons();
#pragma unroll
      for (int i = 0; i < N; ++i)  // opaque, or each maximum would wait for the last choice
        low_word = max_of(low_word, platform::opaque(have_key[i] ? uint32_t(entries[p][i]) : 0));
    });
    return E::make(key, low_word);
  }

  /// Adds the number of entries that reach `floor`.
  __device__ int count_from(Entry floor, int count = 0) const {
    for_packs([&](int p) {
      std::array<bool, N> reach;
#pragma unroll
      for (int i = 0; i < N; ++i) reach[i] = entries[p][i] >= floor;
      count = add_true(count, reach);
    });
    return count;
  }
};

/// Loads packs that lie `distance` apart, and keeps the elements in the columns [begin, end). The
/// first pack ends at `first_end`, so it may begin before the row does.
///
/// A pack that sticks out of the row moves inside it, and loses the elements that belong to its
/// neighbour. That way all loads are in flight together, with no branch between them.
template <int N, class Bits>
__device__ inline Batch<Bits, N> load_batch(const Selection<Bits>& s, const Row<Bits>& row,
                                            uint32_t begin, uint32_t end, uint32_t first_end,
                                            int distance, int packs) {
  using E = Entries<Bits>;
  Batch<Bits, N> batch;
  batch.packs = packs;
  const auto length = uint32_t(s.job.length);
  const auto pack_before = [](uint32_t column) { return max_of(column, uint32_t{N}) - N; };
  const auto stop = [&](int p) { return min_of(first_end + p * distance, end); };

  Pack<Bits, N> loaded[batch.most_packs];
  if (s.is_dense) [[likely]] {
    batch.for_packs([&](int p) {
      const Bits* from = row.first() + pack_before(stop(p));
      loaded[p] = allows_wide_access(reinterpret_cast<uintptr_t>(from), N * sizeof(Bits))
                      ? load_wide<N, Access::cached>(from)
                      : load_strided<N>(from, 1, N);
    });
  } else {
    batch.for_packs([&](int p) {
      uint32_t column = pack_before(stop(p));
      loaded[p] = gather<N, Bits>([&] { return row.element(min_of(column++, length - 1)); });
    });
  }

  const Keys<Bits> keys = s.keys.for_a_loop();
  batch.for_packs([&](int p) {
    const std::array<typename E::Key, N> pack_keys = keys.of(loaded[p]);
    const uint32_t start = pack_before(stop(p));
    uint32_t low_word = s.columns.low_word(start);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      batch.entries[p][i] = E::make(pack_keys[i], low_word);
      low_word = platform::opaque(low_word - s.columns.fall());
    }
    const uint32_t from = max_of(begin, pack_before(first_end + p * distance));
    if (from + N == stop(p)) [[likely]]
      return;
    keep_branch();
    const uint32_t count = max_of(stop(p), from) - from;
    std::array<bool, N> are_outside;
#pragma unroll
    for (int i = 0; i < N; ++i) are_outside[i] = start + i - from >= count;
    finish_comparisons();
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (are_outside[i]) batch.entries[p][i] = E::none;
    }
  });
  return batch;
}

}  // namespace nan8::gpu_backend
