/// What top-k compares: an element's key and its column, as one integer.
#pragma once

#include <bit>

#include "hip/reduce/keys.hpp"

namespace nan8::gpu_backend {

/// The key lies above 32 bits that fall as the column rises. So the greatest entry is the element
/// that argmax would choose, and no two entries of a row are equal: ties need no further thought.
template <class Bits>
struct Entries {
  using Key = typename Keys<Bits>::Key;
  using Entry = std::conditional_t<sizeof(Key) == 8, __int128, int64_t>;
  using Unsigned = std::conditional_t<sizeof(Key) == 8, unsigned __int128, uint64_t>;

  static __device__ constexpr Entry make(Key key, uint32_t low) { return Entry{key} << 32 | low; }

  /// Below and above every element's entry.
  static constexpr Entry none = Entry{Keys<Bits>::lowest} * (Entry{1} << 32);
  static constexpr Entry highest = ~none;

  /// An entry in memory, where one with a 64-bit key takes 12 bytes and not 16.
  struct alignas(sizeof(Key) == 8 ? 4 : 8) Stored {
    uint32_t words[1 + sizeof(Key) / 4];

    __device__ void set(Entry entry) { memcpy(words, &entry, sizeof(words)); }
    __device__ Entry get() const {
      Key key;
      memcpy(&key, words + 1, sizeof(key));
      return make(key, words[0]);
    }
  };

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
