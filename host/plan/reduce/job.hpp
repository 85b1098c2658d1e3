/// Every reduction has one form: segments of a line of positions, with features at each position.
#pragma once

#include <cstdint>
#include <limits>

#include "host/plan/axes.hpp"
#include "host/plan/reduce/merge_path.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8 {

/// The best element of some range. The default loses to every element.
struct Candidate {
  static constexpr int64_t nowhere = std::numeric_limits<int64_t>::max();

  int64_t key = std::numeric_limits<int64_t>::min();
  int64_t position = nowhere;
};

constexpr Candidate better(Candidate a, Candidate b) {
  const bool a_wins = a.key != b.key ? a.key > b.key : a.position < b.position;
  return {a_wins ? a.key : b.key, a_wins ? a.position : b.position};
}

struct ReduceJob {
  enum Operand : uint8_t { in_x, in_values, in_indices };

  rules::Order order;
  const void* x = nullptr;
  int64_t x_limit = 0;  ///< the offset just past `x`'s highest element
  Segments segments;
  Axes line;      ///< from a position to its place in `x`
  Axes slots;     ///< from a segment to its outputs and, unless ragged, to its start in `x`
  Axes features;  ///< from a feature to what it adds to all three

  void* values = nullptr;
  void* indices = nullptr;
  int index_bytes = 0;
  int32_t absolute = 0;  ///< a word, which a GPU loads faster than a bool
  uint64_t empty = 0;
  int32_t* bad_offsets = nullptr;

  /// amax and amin find the same winner, but write a NaN without its payload.
  template <class Bits>
  constexpr rules::Quiet<Bits> value_guard() const {
    return rules::Quiet<Bits>(indices == nullptr ? order.format : rules::format_of(DType::uint8));
  }
};

}  // namespace nan8
