/// The random bits of stochastic rounding, its noise. They come from a counter-based generator, so
/// an element's noise depends on its position alone, and not on which thread gets there when.
#pragma once

#include <array>
#include <cstdint>

namespace nan8::rules {

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). One draw gives 128 bits, which are the
/// noise of eight neighbours: the element at row-major position 21 gets piece 5 of draw 2.
struct Philox {
  static constexpr int rounds = 10;
  static constexpr uint32_t first_multiplier = 0xd2511f53;
  static constexpr uint32_t second_multiplier = 0xcd9e8d57;
  static constexpr int pieces = 8;  ///< of 16 bits, in a draw

  uint64_t seed = 0;  ///< the key
  uint64_t step = 0;  ///< the upper half of the counter

  constexpr std::array<uint32_t, 2> round_key(int round) const {
    return {uint32_t(seed) + uint32_t(round) * 0x9e3779b9U,
            uint32_t(seed >> 32) + uint32_t(round) * 0xbb67ae85U};
  }

  /// `number` is the lower half of the counter.
  constexpr std::array<uint32_t, 4> draw(uint64_t number) const {
    std::array<uint32_t, 4> x{uint32_t(number), uint32_t(number >> 32), uint32_t(step),
                              uint32_t(step >> 32)};
#if defined(__clang__) || defined(__CUDA_ARCH__)
#pragma unroll
#endif
    for (int round = 0; round < rounds; ++round) {
      const uint64_t first = uint64_t{first_multiplier} * x[0];
      const uint64_t second = uint64_t{second_multiplier} * x[2];
      const std::array<uint32_t, 2> key = round_key(round);
      x = {uint32_t(second >> 32) ^ x[1] ^ key[0], uint32_t(second),
           uint32_t(first >> 32) ^ x[3] ^ key[1], uint32_t(first)};
    }
    return x;
  }

  /// The noise of one element. It takes a whole draw, so a loop should share those instead.
  constexpr uint16_t noise_at(uint64_t position) const {
    const std::array<uint32_t, 4> x = draw(position / pieces);
    // No index is computed, since that would put the array in a GPU's scratch memory.
    const uint64_t low = x[0] | uint64_t{x[1]} << 32;
    const uint64_t high = x[2] | uint64_t{x[3]} << 32;
    return uint16_t((position % pieces < 4 ? low : high) >> (position % 4 * 16));
  }
};

}  // namespace nan8::rules
