/// Draws the noise of stochastic rounding for a pack. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/words.hpp"
#include "nan8/rules/random.hpp"

namespace nan8::device {

using rules::Philox;

/// The noise of the `N` elements from row-major position 8 * `first_draw` on.
template <int N>
__device__ inline Pack<uint16_t, N> aligned_noise(const Philox& philox, uint64_t first_draw) {
  static_assert(N % Philox::pieces == 0);
  Pack<uint16_t, N> noise;
#pragma unroll
  for (int i = 0; i < N / Philox::pieces; ++i) {
    const std::array<uint32_t, 4> words = philox.draw(first_draw + i);
    for (int w = 0; w < 4; ++w) noise.words[4 * i + w] = words[w];
  }
  return noise;
}

/// The noise of the `N` elements from any row-major position on. Unless that is a multiple of 8,
/// it may take one more draw.
template <int N>
__device__ inline Pack<uint16_t, N> noise(const Philox& philox, uint64_t position) {
  constexpr int draws = (N + Philox::pieces - 1) / Philox::pieces;
  const uint64_t first_draw = position / Philox::pieces;
  const auto skipped = uint32_t(position % Philox::pieces);
  const auto whole = aligned_noise<draws * Philox::pieces>(philox, first_draw);
  std::array<uint32_t, 4 * draws + 4> words{};
  for (int w = 0; w < 4 * draws; ++w) words[w] = whole.words[w];

  if (skipped != 0) {
    if (skipped + N > draws * Philox::pieces) {
      const std::array<uint32_t, 4> next = philox.draw(first_draw + draws);
      for (int w = 0; w < 4; ++w) words[4 * draws + w] = next[w];
    }
    // Registers can't be indexed, so the pieces move down by four, two and one in turn.
#pragma unroll
    for (int by = 2; by > 0; --by) {
      const uint32_t moves = (skipped & 2 * by) != 0 ? ~0U : 0;
#pragma unroll
      for (int w = 0; w <= N / 2 + by - 1; ++w)
        words[w] = detail::select_bits(moves, words[w + by], words[w]);
    }
#pragma unroll
    for (int w = 0; w < N / 2; ++w)
      words[w] = uint32_t((words[w] | uint64_t{words[w + 1]} << 32) >> (skipped % 2 * 16));
  }
  Pack<uint16_t, N> noise;
  for (int w = 0; w < N / 2; ++w) noise.words[w] = words[w];
  return noise;
}

}  // namespace nan8::device
