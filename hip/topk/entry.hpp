/// What top-k compares: an element's key and its column, as one integer.
#pragma once

#include <bit>

#include "hip/reduce/keys.hpp"

namespace nan8::gpu_backend {

/// Keeps some comparisons ahead of all that uses them. Right after its comparison, a use stalls.
__device__ inline void finish_comparisons() {
#ifdef __AMDGPU__
  __builtin_amdgcn_sched_barrier(0);
#endif
}

/// `count`, plus the number of `conditions` that hold: a comparison and an addition for each. From
/// four in a row the compiler would build a mask and count its bits, which takes twice as long.
template <size_t N>
__device__ inline int add_true(int count, const std::array<bool, N>& conditions) {
  finish_comparisons();
#pragma unroll
  for (size_t i = 0; i < N; i += 2)
    count = platform::opaque(count + int{conditions[i]} + int{conditions[i + 1]});
  return count;
}

/// The key lies above 32 bits that fall as the column rises. So the greatest entry is the element
/// that argmax would choose, and no two entries of a row are equal: ties need no further thought.
template <class Bits>
struct Entries {
  using Key = typename Keys<Bits>::Key;
  using Entry = std::conditional_t<sizeof(Key) == 8, __int128, int64_t>;
  using Unsigned = std::conditional_t<sizeof(Key) == 8, unsigned __int128, uint64_t>;

  static __device__ constexpr Entry make(Key key, uint32_t low) { return Entry{key} << 32 | low; }

  static __device__ Key key_of(Entry entry) { return Key(entry >> 32); }

  /// Below and above every element's entry.
  static constexpr Entry none = Entry{Keys<Bits>::lowest} * (Entry{1} << 32);
  static constexpr Entry highest = ~none;

  /// An entry in memory, where one with a 64-bit key takes 12 bytes and not 16.
  struct Stored {
    std::conditional_t<sizeof(Key) == 8, std::array<uint32_t, 3>, int64_t> bits;

    __device__ void set(Entry entry) {
      if constexpr (sizeof(Key) == 8) {
        bits = {uint32_t(entry), uint32_t(entry >> 32), uint32_t(entry >> 64)};
      } else {
        bits = entry;
      }
    }

    __device__ Entry get() const {
      if constexpr (sizeof(Key) == 8) {
        return make(Key(uint64_t{bits[2]} << 32 | bits[1]), bits[0]);
      } else {
        return bits;
      }
    }
  };

  /// `rank` reads this many entries at a time, so a list is padded to that with `none`.
  static constexpr int entries_at_once = 8;

  /// How many entries of a list are above `entry`. Only the bits in `compared` count.
  static __device__ int rank(Entry entry, const Stored* list, int size,
                             Entry compared = ~Entry{0}) {
    int above = 0;
    const Stored* const end = list + size;
#pragma unroll 1
    do {
      std::array<bool, entries_at_once> are_above;
#pragma unroll
      for (bool& is_above : are_above) is_above = ((list++)->get() & compared) > (entry & compared);
      above = add_true(above, are_above);
    } while (list < end);
    return above;
  }

  /// What `rank` compares to order entries by their columns alone.
  static constexpr Entry column_bits = ~0U;

  static __device__ int bit_width(Unsigned value) {
    if constexpr (sizeof(Key) == 8) {
      if (value >> 64 != 0) return 64 + int(std::bit_width(uint64_t(value >> 64)));
    }
    return int(std::bit_width(uint64_t(value)));
  }
};

/// Turns a column into an entry's low word, and back. The column is shifted to the top of the word,
/// so that a search by digits goes straight from the key's bits to the column's. The lowest bit is
/// always set, which keeps every entry above `none`.
class ColumnBits {
 public:
  /// Rows have at most 2^31 columns.
  explicit ColumnBits(int64_t length) : shift_(32 - bits_for(max_of<int64_t>(length, 2))) {}

  __device__ uint32_t low_word(uint32_t column) const { return ~(column << shift_); }
  __device__ uint32_t column(uint32_t low_word) const { return ~low_word >> shift_; }

  /// What the low word falls by from one column to the next.
  __device__ uint32_t fall() const { return 1U << shift_; }

 private:
  int32_t shift_;
};

}  // namespace nan8::gpu_backend
