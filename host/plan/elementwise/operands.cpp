#include "host/plan/elementwise/operands.hpp"

#include <algorithm>
#include <utility>

#include "host/api/checks/result_shapes.hpp"

namespace nan8 {
namespace {

int64_t broadcast_stride(const Tensor& input, int axis_from_end) {
  const int axis = input.rank() - 1 - axis_from_end;
  return axis >= 0 && input.shape[axis] != 1 ? input.strides[axis] : 0;
}

/// A tile spans axes 0 and 1, and this chooses axis 1. If some input is transposed, it is the axis
/// along which that input's elements are closest. If the tile would be tiny, it is the longest.
void choose_rows(MapOperands& operands) {
  Axes& axes = operands.axes;
  if (axes.rank < 2) return;
  const std::span outer(axes.axis + 1, axes.rank - 1);
  for (int k = 1; k < max_operands && operands.data[k] != nullptr; ++k) {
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

/// The first tensor is the output. Axes along which it runs backward are reversed for all operands.
MapOperands arrange(std::span<const Tensor* const> tensors) {
  const Tensor& out = *tensors[0];
  for (const Tensor* input : tensors.subspan(1)) {
    check_broadcast(out, *input);
    check_disjoint_or_same(out, *input);
  }

  MapOperands operands;
  for (size_t k = 0; k < tensors.size(); ++k) operands.data[k] = tensors[k]->data;
  for (int from_end = 0; from_end < out.rank(); ++from_end) {
    Axis axis{out.shape[out.rank() - 1 - from_end], {}};
    const bool backward = broadcast_stride(out, from_end) < 0;
    for (size_t k = 0; k < tensors.size(); ++k) {
      const int64_t stride = broadcast_stride(*tensors[k], from_end);
      axis.stride[k] = backward ? -stride : stride;
      if (backward) {
        operands.data[k] = static_cast<char*>(operands.data[k]) +
                           (axis.extent - 1) * stride * tensors[k]->format.bytes();
      }
    }
    operands.axes.push(axis);
  }
  if (operands.axes.rank == 0) operands.axes.axis[0].stride.fill(1);
  operands.axes.sort_by(0);
  operands.axes.merge();
  choose_rows(operands);
  return operands;
}

}  // namespace

MapOperands map_operands(const Tensor& out) { return arrange(std::array{&out}); }

MapOperands map_operands(const Tensor& out, const Tensor& x) {
  return arrange(std::array{&out, &x});
}

MapOperands map_operands(const Tensor& out, const Tensor& a, const Tensor& b) {
  const bool a_is_smaller = a.highest - a.lowest < b.highest - b.lowest;
  return arrange(a_is_smaller ? std::array{&out, &b, &a} : std::array{&out, &a, &b});
}

MapOperands map_operands(const Tensor& out, const Tensor& x, const Tensor& lo, const Tensor& hi) {
  return arrange(std::array{&out, &x, &lo, &hi});
}

MapOperands scan_operands(const Tensor& x) {
  MapOperands operands;
  operands.data[1] = x.data;
  int64_t position_stride = 1;
  for (int i = x.rank() - 1; i >= 0; --i) {
    Axis axis{x.shape[i], {0, x.strides[i]}};
    axis.stride[MapOperands::position] = position_stride;
    operands.axes.push(axis);
    position_stride *= x.shape[i];
  }
  operands.axes.sort_by(1);
  operands.axes.merge();
  choose_rows(operands);
  return operands;
}

}  // namespace nan8
