/// A stable sort of keys and their positions, greatest key first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

namespace nan8::cpu_backend {

template <class Key>
struct KeysAndPositions {
  Key* keys;
  int64_t* positions;
};

/// Sorts by a byte at a time of each key's distance from the greatest. Winners lie close together,
/// so that has fewer bytes than the key. The result is in `from` or in `spare`.
template <class Key>
const int64_t* radix_sort(KeysAndPositions<Key> from, KeysAndPositions<Key> spare, int64_t count) {
  using Distance = std::make_unsigned_t<Key>;
  Key least = from.keys[0];
  Key greatest = least;
  for (int64_t i = 0; i < count; ++i) {
    least = std::min(least, from.keys[i]);
    greatest = std::max(greatest, from.keys[i]);
  }
  int shift = 0;
  const auto digit = [&](Key key) {
    return uint8_t((Distance(greatest) - Distance(key)) >> shift);
  };
  for (Distance rest = Distance(greatest) - Distance(least); rest != 0; rest >>= 8, shift += 8) {
    std::array<uint32_t, 256> next{};
    for (int64_t i = 0; i < count; ++i) ++next[digit(from.keys[i])];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (int64_t i = 0; i < count; ++i) {
      const Key key = from.keys[i];
      const uint32_t place = next[digit(key)]++;
      spare.keys[place] = key;
      spare.positions[place] = from.positions[i];
    }
    std::swap(from, spare);
  }
  return from.positions;
}

}  // namespace nan8::cpu_backend
