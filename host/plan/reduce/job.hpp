/// Every reduction has one form: segments of a line of positions, with features at each position.
///
/// Take argmax over axis 1 of a contiguous [2, 5, 3]. Axis 2 is faster in memory than the reduced
/// one, so it gives 3 features, which are reduced side by side. Axis 0 is slower, so it makes 2
/// segments of length 5, on a line of 10 positions.
#pragma once

#include <cstdint>
#include <limits>

#include "host/plan/axes.hpp"
#include "host/plan/index_array.hpp"
#include "host/plan/reduce/merge_path.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8 {

/// The best element of some range: its key, and its position on the line. The default stands for an
/// empty range, and loses to every element.
struct Candidate {
  static constexpr int64_t nowhere = std::numeric_limits<int64_t>::max();

  int64_t key = std::numeric_limits<int64_t>::min();
  int64_t position = nowhere;
};

constexpr Candidate better(Candidate a, Candidate b) {
  const bool a_wins = a.key != b.key ? a.key > b.key : a.position < b.position;
  return {a_wins ? a.key : b.key, a_wins ? a.position : b.position};
}

/// For gathered segments: which row of `x` stands at each position of the line.
struct GatheredRows {
  IndexArray rows;     ///< absent unless the call gathers
  int64_t stride = 0;  ///< in `rows`, from one position to the next
  int64_t count = 0;   ///< of `x`'s rows; at least 1 if there is a position
};

struct ReduceJob {
  enum Operand : uint8_t { in_x, in_values, in_indices, operand_count };

  rules::Order order;
  const void* x = nullptr;
  int64_t x_limit = 0;  ///< the offset just past `x`'s highest element
  Segments segments;
  GatheredRows gathered;
  Axes line;      ///< from a position, or the row gathered there, to its offset in `x`
  Axes results;   ///< from a segment to its offsets in the outputs and, unless ragged, in `x`
  Axes features;  ///< from a feature to what it adds to the offsets in all three

  void* values = nullptr;
  void* indices = nullptr;
  int index_bytes = 0;
  int32_t absolute = 0;  ///< a word, which a GPU loads faster than a bool
  uint64_t empty = 0;    ///< the code that an empty segment gets as its value
  int32_t* bad_offsets = nullptr;

  /// What a winner's value passes through. argmax gives the element bit for bit, but amax and amin
  /// write a NaN without its payload.
  template <class Bits>
  constexpr rules::Quiet<Bits> value_guard() const {
    return indices == nullptr ? rules::Quiet<Bits>(order.format) : rules::Quiet<Bits>::none();
  }
};

}  // namespace nan8
