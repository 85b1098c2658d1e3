/// The axes that a call's operands share, with a stride for each operand.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "nan8/nan8.h"
#include "nan8/rules/by_value.hpp"

namespace nan8 {

inline constexpr int max_rank = NAN8_MAX_RANK;

/// The most arrays that share axes: the output and three inputs of a clamp. Those that a call lacks
/// have the stride 0.
inline constexpr int max_operands = 4;

/// A distance in elements for each operand.
using Offsets = std::array<int64_t, max_operands>;

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

constexpr int64_t round_up(int64_t count, int64_t size) { return divide_up(count, size) * size; }

/// The smallest n with 2^n >= `count`, which is at least 1.
constexpr int bits_for(int64_t count) { return int(std::bit_width(uint64_t(count - 1))); }

struct Axis {
  int64_t extent;
  Offsets stride;

  /// Orders axes by how far apart an operand's elements lie. A stride of 0 wraps around, so that a
  /// broadcast axis counts as the farthest.
  constexpr uint64_t gap(int operand) const {
    return uint64_t(max_of(stride[operand], -stride[operand])) - 1;
  }
};

/// A list of axes, innermost first. The first two can always be read: they have the extent 1 where
/// the rank is lower.
struct Axes {
  int rank = 0;
  Axis axis[max_rank];

  Axes() { axis[0] = axis[1] = {1, {}}; }

  constexpr int64_t size() const {
    int64_t size = 1;
    for (int i = 0; i < rank; ++i) size *= axis[i].extent;
    return size;
  }

  /// Where element number `index` lies, counting over the axes from `first` outward.
  constexpr Offsets offsets(int64_t index, int first = 0) const {
    Offsets offsets{};
    for (int i = first; i < rank; ++i) {
      const int64_t outer = i + 1 < rank ? index / axis[i].extent : 0;
      const int64_t along = index - outer * axis[i].extent;
      for (int k = 0; k < max_operands; ++k) offsets[k] += along * axis[i].stride[k];
      index = outer;
    }
    return offsets;
  }

  /// How many elements, from number `index` on, remain along the innermost axis.
  constexpr int64_t run_from(int64_t index) const {
    return axis[0].extent - (rank > 1 ? index % axis[0].extent : index);
  }

  /// Adds an outermost axis, unless its extent is 1.
  void push(const Axis& outer) {
    if (outer.extent != 1) axis[rank++] = outer;
  }

  /// Puts the axes in the order in which `operand` lies in memory, with broadcast ones last.
  void sort_by(int operand);

  /// Joins neighbours that every operand walks as one axis.
  void merge();
};

}  // namespace nan8
