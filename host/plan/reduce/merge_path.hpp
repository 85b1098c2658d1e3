/// Segments of a line of elements, and the split that gives every worker the same amount to do.
///
/// The work is a path that visits each segment's elements and then its end (merge path). Cutting
/// the path evenly balances any mix of lengths, empty segments included.
#pragma once

#include <cstdint>

#include "host/plan/axes.hpp"

namespace nan8 {

struct Segments {
  int64_t count = 0;
  int64_t positions = 0;  ///< the length of the line
  int64_t length = 0;     ///< of every segment, if there are no offsets
  const void* offsets = nullptr;
  int64_t offset_stride = 0;
  int offset_bytes = 0;

  constexpr bool is_ragged() const { return offsets != nullptr; }

  constexpr int64_t offset(int64_t segment) const {
    if (!is_ragged()) return segment * length;
    const int64_t at = segment * offset_stride;
    return offset_bytes == 8 ? static_cast<const int64_t*>(offsets)[at]
                             : static_cast<const int32_t*>(offsets)[at];
  }

  constexpr bool is_valid(int64_t segment) const {
    const int64_t from = offset(segment);
    const int64_t to = offset(segment + 1);
    return 0 <= from && from <= to && to <= positions;
  }

  /// These stay on the line whatever the offsets hold: those in device memory are unchecked.
  constexpr int64_t start(int64_t segment) const {
    return min_of(max_of(offset(segment), int64_t{0}), positions);
  }
  constexpr int64_t end(int64_t segment) const { return start(segment + 1); }
};

/// A place on the path: everything before `segment`, and before `position`, is behind it.
struct PathPoint {
  int64_t segment;
  int64_t position;
};

struct Share {
  PathPoint from;
  PathPoint to;
};

class MergePath {
 public:
  constexpr explicit MergePath(const Segments& segments)
      : segments_(segments),
        first_(segments.start(0)),
        steps_(max_of(segments.start(segments.count) - first_, int64_t{0}) + segments.count) {}

  /// The step at which share `index` begins. Shares differ by at most one `tile` of steps.
  constexpr int64_t cut(int64_t index, int64_t shares, int64_t tile) const {
    const int64_t tiles = steps_ / tile;
    if (index == shares) return steps_;
    return (index * (tiles / shares) + min_of(index, tiles % shares)) * tile;
  }

  constexpr bool ends_before(int64_t segment, int64_t step) const {
    if (step == 0 || step == steps_) return step != 0;  // so that bad offsets can't lose a segment
    return segments_.end(segment) - first_ + segment < step;
  }

  /// The point at `step`, given how many segments end before it.
  constexpr PathPoint point(int64_t step, int64_t ended) const {
    return {ended, min_of(max_of(first_ + step - ended, int64_t{0}), segments_.positions)};
  }

  /// The point at `step`, whose segment is known to lie in [low, high].
  constexpr PathPoint find(int64_t step, int64_t low, int64_t high) const {
    if (!segments_.is_ragged()) return point(step, step / (segments_.length + 1));
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      if (ends_before(middle, step)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return point(step, low);
  }

  constexpr Share share(int64_t index, int64_t shares, int64_t tile) const {
    return {find(cut(index, shares, tile), 0, segments_.count),
            find(cut(index + 1, shares, tile), 0, segments_.count)};
  }

 private:
  const Segments& segments_;
  int64_t first_;
  int64_t steps_;
};

}  // namespace nan8
