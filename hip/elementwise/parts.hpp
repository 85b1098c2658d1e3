/// Cuts an element-wise call into parts that a kernel can address with 32 bits, which takes half
/// the instructions and registers of 64. Only calls on gigabytes have more than one part.
#pragma once

#include <array>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "hip/elementwise/tuning.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8::gpu_backend {

struct MapPart {
  MapOperands operands;
  ElementBytes bytes;
  int64_t first_position = 0;  ///< of the part's first element, in the whole call

  /// What an operand's offsets are multiplied by: its elements' size, or 1 for the positions.
  int64_t unit(int operand) const { return max_of(bytes[operand], 1); }

  /// The bytes that the part reads and writes, with a broadcast input counted at its full size.
  int64_t traffic() const { return operands.axes.size() * std::reduce(bytes.begin(), bytes.end()); }

  /// The axis to cut, if the part is too large: the one that spreads some operand farthest.
  std::optional<int> axis_to_cut() const {
    const Axes& axes = operands.axes;
    int widest_axis = 0;
    int64_t widest = 0;
    bool fits = axes.size() <= tuning::launch_extent;
    for (int k = 0; k < max_operands; ++k) {
      int64_t spread = 0;
      for (int i = 0; i < axes.rank; ++i) {
        const int64_t along =
            (axes.axis[i].extent - 1) * std::abs(axes.axis[i].stride[k]) * unit(k);
        spread += along;
        if (along > widest) {
          widest = along;
          widest_axis = i;
        }
      }
      fits &= spread <= tuning::launch_extent;
    }
    return fits ? std::nullopt : std::optional(widest_axis);
  }

  /// The first of the two gets a power of two, so that the second keeps the call's alignment.
  std::array<MapPart, 2> cut(int axis) const {
    const Axis& whole = operands.axes.axis[axis];
    const auto length = int64_t(std::bit_floor(uint64_t(whole.extent - 1)));
    MapPart first = *this;
    MapPart second = *this;
    first.operands.axes.axis[axis].extent = length;
    second.operands.axes.axis[axis].extent -= length;
    for (int k = 0; k < max_operands; ++k) {
      second.operands.data[k] =
          static_cast<char*>(operands.data[k]) + length * whole.stride[k] * bytes[k];
    }
    second.first_position += length * whole.stride[MapOperands::position];
    return {first, second};
  }
};

template <class Launch>
void for_each_part(const MapPart& whole, const Launch& launch) {
  const std::optional<int> axis = whole.axis_to_cut();
  if (!axis) return launch(whole);
  for (const MapPart& part : whole.cut(*axis)) for_each_part(part, launch);
}

}  // namespace nan8::gpu_backend
