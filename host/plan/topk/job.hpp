/// Every top-k has one form: rows of one length, each of which may be narrowed to a range.
///
/// Segments are rows too. Each sees the whole of axis 0, since `x` has the stride 0 from one to the
/// next. Then `begin` is the offsets, and `end` is the same array from its second element on.
#pragma once

#include <cstdint>

#include "host/plan/axes.hpp"
#include "host/plan/index_array.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8 {

/// The most winners of a row. A GPU sorts them in a workgroup's memory.
inline constexpr int64_t most_winners = NAN8_MAX_K;

struct TopKJob {
  enum Operand : uint8_t { in_x, in_values, in_indices };
  enum Bound : uint8_t { in_begin, in_end };

  /// The columns [begin, end) of a row.
  struct Range {
    int64_t begin;
    int64_t end;
  };

  rules::Order order;
  const void* x = nullptr;
  int64_t length = 0;  ///< of a row; may be 0
  int64_t k = 0;       ///< at least 1
  Axes rows;           ///< from a row's number to its offsets in `x` and the outputs; never empty
  Offsets along{};     ///< the strides from one column, or winner, to the next

  IndexArray begin;
  IndexArray end;
  Axes bounds;           ///< from a row's number to its offsets in `begin` and `end`
  int64_t segments = 0;  ///< how many there are, or 0 if the rows aren't segments
  int32_t* bad_offsets = nullptr;

  void* values = nullptr;  ///< may be null
  void* indices = nullptr;
  int index_bytes = 0;
  bool by_index = false;  ///< winners are listed by rising index, and else best first
  bool relative = false;  ///< indices count from `begin`
  uint64_t padding = 0;   ///< the code that goes with the index -1

  /// The range as the caller gave it.
  constexpr Range given_range(int64_t row) const {
    if (!begin && !end) return {0, length};
    const Offsets at = bounds.offsets(row);
    return {begin ? begin[at[in_begin]] : 0, end ? end[at[in_end]] : length};
  }

  /// Brings a range inside the row, whatever the arrays hold.
  constexpr Range clamped(Range given) const {
    const int64_t from = min_of(max_of(given.begin, int64_t{0}), length);
    return {from, min_of(max_of(given.end, from), length)};
  }
};

}  // namespace nan8
