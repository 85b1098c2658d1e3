/// A few elements in 32-bit words, as a GPU lane loads, converts and stores them.
#pragma once

#include <bit>
#include <cstdint>

#include "nan8/types.hpp"

namespace nan8::device {

template <class T, int N>
struct Pack {
  static_assert(N % 4 == 0);
  using Bits = BitsOf<T>;
  static constexpr int size = N;
  static constexpr int word_count = N * int{sizeof(T)} / 4;

  uint32_t words[word_count];

  template <class... Elements>
  static constexpr Pack of(Elements... elements) {
    static_assert(sizeof...(Elements) == N);
    Pack pack{};
    int i = 0;
    (pack.set_bits(i++, std::bit_cast<Bits>(T{elements})), ...);
    return pack;
  }

  constexpr T operator[](int i) const { return std::bit_cast<T>(bits(i)); }

  constexpr Bits bits(int i) const {
    if constexpr (sizeof(T) == 8) {
      return words[2 * i] | Bits{words[2 * i + 1]} << 32;
    } else {
      return Bits(words[word_of(i)] >> shift_of(i));
    }
  }

  /// The element must still be zero.
  constexpr void set_bits(int i, Bits bits) {
    words[word_of(i)] |= uint32_t(bits) << shift_of(i);
    if constexpr (sizeof(T) == 8) words[2 * i + 1] = uint32_t(bits >> 32);
  }

  /// Elements 4 * i to 4 * i + 3.
  constexpr Pack<T, 4> quad(int i) const {
    Pack<T, 4> quad{};
    for (int w = 0; w < quad.word_count; ++w) quad.words[w] = words[i * quad.word_count + w];
    return quad;
  }

  constexpr void set_quad(int i, Pack<T, 4> quad) {
    for (int w = 0; w < quad.word_count; ++w) words[i * quad.word_count + w] = quad.words[w];
  }

 private:
  static constexpr int word_of(int i) { return i * int{sizeof(T)} / 4; }
  static constexpr int shift_of(int i) { return i * int{sizeof(T)} % 4 * 8; }
};

}  // namespace nan8::device
