/// Mixes of segment lengths, for tests and benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace nan8::testing {

struct Mix {
  const char* name;
  int64_t (*draw)(std::mt19937_64& random, int64_t drawn, int64_t total);
};

template <int64_t Mean>
int64_t with_mean(std::mt19937_64& random, int64_t, int64_t) {
  return std::geometric_distribution<int64_t>(1.0 / (Mean + 1))(random);
}

/// Degrees from 0 to a million, most of them small, as in a web graph.
inline int64_t power_law(std::mt19937_64& random, int64_t, int64_t) {
  const double uniform = std::uniform_real_distribution(1e-12, 1.0)(random);
  return int64_t(std::min(2 * std::pow(uniform, -1 / 1.1), 1e6)) - 2;
}

inline int64_t giant_among_tiny(std::mt19937_64& random, int64_t drawn, int64_t total) {
  return total / 8 <= drawn && drawn < total / 4 ? total / 4 * 3 : 1 + int64_t(random() % 3);
}

inline int64_t mostly_empty(std::mt19937_64& random, int64_t, int64_t) {
  return random() % 10 == 0 ? 1 + int64_t(random() % 63) : 0;
}

inline constexpr Mix mixes[] = {
    {"mean_4", with_mean<4>},       {"mean_8", with_mean<8>},
    {"mean_32", with_mean<32>},     {"mean_100", with_mean<100>},
    {"mean_1000", with_mean<1000>}, {"mean_1000000", with_mean<1000000>},
    {"power_law", power_law},       {"giant_among_tiny", giant_among_tiny},
    {"mostly_empty", mostly_empty}};

/// Lengths that add up to `total`.
inline std::vector<int64_t> draw_lengths(const Mix& mix, int64_t total, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<int64_t> lengths;
  for (int64_t drawn = 0; drawn < total; drawn += lengths.back()) {
    lengths.push_back(std::min(mix.draw(random, drawn, total), total - drawn));
  }
  return lengths;
}

}  // namespace nan8::testing
