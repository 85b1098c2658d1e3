#include "host/plan/elementwise/operands.hpp"

#include <algorithm>
#include <utility>

#include "host/api/checks/result_shapes.hpp"

namespace nan8 {
namespace {

int64_t broadcast_extent(const Tensor& tensor, int axis_from_end) {
  return axis_from_end < tensor.rank() ? tensor.shape[tensor.rank() - 1 - axis_from_end] : 1;
}

int64_t broadcast_stride(const Tensor& tensor, int axis_from_end) {
  const bool is_broadcast = broadcast_extent(tensor, axis_from_end) == 1;
  return is_broadcast ? 0 : tensor.strides[tensor.rank() - 1 - axis_from_end];
}

/// A tile spans axes 0 and 1, and this chooses axis 1 from the first `candidates` outer axes. If
/// some operand is transposed, it is the axis along which that operand's elements are closest. If
/// the tile would be tiny, it is the longest.
void choose_rows(MapOperands& operands, int candidates) {
  Axes& axes = operands.axes;
  if (axes.rank < 2) return;
  const std::span outer(axes.axis + 1, std::min(axes.rank - 1, candidates));
  for (int k = 0; k < max_operands; ++k) {
    if (operands.data[k] == nullptr) continue;
    const auto gap = [k](const Axis& axis) { return axis.gap(k); };
    const auto closest = std::ranges::min_element(outer, {}, gap);
    if (axes.axis[0].stride[k] != 0 && gap(*closest) < gap(axes.axis[0])) {
      std::swap(outer[0], *closest);
      operands.transposed = true;
      return;
    }
  }
  constexpr int64_t small_plane = 1024;
  if (axes.axis[0].extent * outer[0].extent < small_plane) {
    std::swap(outer[0], *std::ranges::max_element(outer, {}, &Axis::extent));
  }
}

/// Whether the operands include row-major positions, and in which order those are then walked.
enum class Positions : uint8_t { none, in_memory_order, in_own_order };

/// The axes are put in the order in which the output lies in memory, or the first input if `out` is
/// null. Those along which it runs backward are reversed, unless positions have to rise along them.
MapOperands arrange(const Tensor* out, std::initializer_list<const Tensor*> inputs,
                    Positions positions = Positions::none) {
  std::array<const Tensor*, max_operands> tensors{out};
  std::ranges::copy(inputs, tensors.begin() + 1);
  const int count = 1 + int(inputs.size());
  const int leader = out != nullptr ? 0 : 1;
  for (int k = 1; k < count && out != nullptr; ++k) {
    check_broadcast(*out, *tensors[k]);
    check_disjoint_or_same(*out, *tensors[k]);
  }

  MapOperands operands;
  for (int k = leader; k < count; ++k) operands.data[k] = tensors[k]->data;
  int64_t position_stride = 1;
  for (int from_end = 0; from_end < tensors[leader]->rank(); ++from_end) {
    const int64_t extent = broadcast_extent(*tensors[leader], from_end);
    if (extent == 1) continue;
    Axis& axis = operands.axes.axis[operands.axes.rank++];  // in place, since a copy would stall
    axis = {extent, {}};
    for (int k = leader; k < count; ++k) axis.stride[k] = broadcast_stride(*tensors[k], from_end);
    if (positions != Positions::none) {
      axis.stride[MapOperands::position] = position_stride;
      position_stride *= axis.extent;
    } else if (axis.stride[leader] < 0) {
      for (int k = leader; k < count; ++k) {
        operands.data[k] = static_cast<char*>(operands.data[k]) +
                           (axis.extent - 1) * axis.stride[k] * tensors[k]->format.bytes();
        axis.stride[k] = -axis.stride[k];
      }
    }
  }
  if (operands.axes.rank == 0) operands.axes.axis[0].stride.fill(1);
  const bool is_row_major = positions == Positions::in_own_order;
  if (!is_row_major) operands.axes.sort_by(leader);
  operands.axes.merge();
  // Short rows share their draws of noise, if a tile takes them one after the other.
  constexpr int64_t short_row = 64;
  choose_rows(operands, is_row_major && operands.axes.axis[0].extent < short_row ? 1 : max_rank);
  return operands;
}

}  // namespace

MapOperands map_operands(const Tensor& out) { return arrange(&out, {}); }

MapOperands map_operands(const Tensor& out, const Tensor& x) { return arrange(&out, {&x}); }

MapOperands map_operands(const Tensor& out, const Tensor& a, const Tensor& b) {
  const bool a_is_smaller = a.highest - a.lowest < b.highest - b.lowest;
  return a_is_smaller ? arrange(&out, {&b, &a}) : arrange(&out, {&a, &b});
}

MapOperands map_operands(const Tensor& out, const Tensor& x, const Tensor& lo, const Tensor& hi) {
  return arrange(&out, {&x, &lo, &hi});
}

MapOperands operands_in_row_major_order(const Tensor& out, const Tensor& x) {
  return arrange(&out, {&x}, Positions::in_own_order);
}

MapOperands scan_operands(const Tensor& x) {
  return arrange(nullptr, {&x}, Positions::in_memory_order);
}

}  // namespace nan8
