/// Segments of a line of elements, and the merge path, which shares their work out evenly.
///
/// The path takes one step for each element of a segment, then one for that segment's end, and goes
/// on to the next. With the offsets 0, 3, 3, 4 it has seven steps:
///
///     step   0    1    2    3      4      5    6
///            x0   x1   x2   end 0  end 1  x3   end 2
///
/// Workers take equal shares of the steps, so no mix of lengths leaves one with more to do: a long
/// segment is cut up, and an empty one still counts.
#pragma once

#include <cstdint>

#include "host/plan/axes.hpp"

namespace nan8 {

/// `Index` is int64_t, or int32_t for a call on a GPU that is small enough.
template <class Index>
struct BasicSegments {
  Index count = 0;
  Index positions = 0;  ///< the length of the line
  Index length = 0;     ///< of every segment, if there are no offsets
  const void* offsets = nullptr;
  Index offset_stride = 0;
  int offset_bytes = 0;

  constexpr bool is_ragged() const { return offsets != nullptr; }

  constexpr Index offset(Index segment) const {
    if (!is_ragged()) return segment * length;
    if constexpr (sizeof(Index) == 4) {
      // A valid offset fits in its low word, whichever type it has.
      const uint32_t byte = uint32_t(segment) * uint32_t(offset_stride * offset_bytes);
      return *reinterpret_cast<const int32_t*>(static_cast<const char*>(offsets) + byte);
    } else {
      const int64_t at = segment * offset_stride;
      return offset_bytes == 8 ? static_cast<const int64_t*>(offsets)[at]
                               : static_cast<const int32_t*>(offsets)[at];
    }
  }

  constexpr bool is_valid(Index segment) const {
    const Index from = offset(segment);
    const Index to = offset(segment + 1);
    return 0 <= from && from <= to && to <= positions;
  }

  /// These stay on the line whatever the offsets hold: those in device memory are unchecked.
  constexpr Index start(Index segment) const { return on_line(offset(segment)); }
  constexpr Index end(Index segment) const { return start(segment + 1); }
  constexpr Index on_line(Index position) const {
    return min_of(max_of(position, Index{0}), positions);
  }
};

using Segments = BasicSegments<int64_t>;

/// A place on the path: every segment before `segment` has ended, and the next element is at
/// `position`.
struct PathPoint {
  int64_t segment;
  int64_t position;
};

template <class Index>
class MergePath {
 public:
  constexpr explicit MergePath(const BasicSegments<Index>& segments)
      : segments_(segments), first_(segments.start(0)) {}

  constexpr Index segment_count() const { return segments_.count; }

  /// The steps that take a segment's first element, and that end it.
  constexpr Index step_of_start(Index segment) const {
    return segments_.start(segment) - first_ + segment;
  }
  constexpr Index step_of_end(Index segment) const {
    return segments_.end(segment) - first_ + segment;
  }

  /// The point before `step`, given how many segments have ended by then.
  constexpr PathPoint point(Index step, Index ended) const {
    return {ended, segments_.on_line(first_ + step - ended)};
  }

  /// The point before `step`, whose segment is known to lie in [low, high].
  constexpr PathPoint find(Index step, Index low, Index high) const {
    if (!segments_.is_ragged()) return point(step, step / (segments_.length + 1));
    while (low < high) {
      const Index middle = low + ((high - low) >> 1);
      if (step_of_end(middle) < step) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return point(step, low);
  }

 private:
  const BasicSegments<Index>& segments_;
  Index first_;
};

}  // namespace nan8
