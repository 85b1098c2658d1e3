#include "host/plan/quantize/scale_grid.hpp"

#include <algorithm>
#include <numeric>

#include "host/api/checks/refusal.hpp"

namespace nan8 {
namespace {

/// A stride that counts codes: see ScaledOperands::has_nibbles. Along the packed axis, a step of
/// two codes is a step of one byte, so the stride stays as it is.
int64_t stride_in_codes(const Tensor& tensor, int axis) {
  return tensor.strides[axis] * (axis == tensor.rank() - 1 ? 1 : tensor.format.codes_per_element());
}

/// Where each matrix is one block and has no gaps, it becomes one row. Then a tile can hold many
/// small ones, such as the 3 x 3 of a convolution.
void join_dense_matrices(ScaledOperands& operands) {
  Axes& axes = operands.axes;
  const Axis row = axes.axis[0];
  const Axis down = axes.axis[1];
  if (axes.rank < 3 || operands.block != std::array{row.extent, down.extent}) return;
  for (const int k : {ScaledOperands::out, ScaledOperands::in, ScaledOperands::position}) {
    if (down.stride[k] != row.extent * row.stride[k]) return;
  }
  axes.axis[0].extent *= down.extent;
  operands.block = {axes.axis[0].extent, 1};
  std::shift_left(axes.axis + 1, axes.axis + axes.rank--, 1);
}

}  // namespace

ScaleGrid::ScaleGrid(const TensorType& x, const nan8_block* block, ScaleLayout layout)
    : x_(x), block_(block), layout_(layout), own_(scales_shape(x, block, layout)) {}

void ScaleGrid::refuse_shape(const TensorType& scale, const char* alternatives) const {
  if (block_ == nullptr) {
    refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape,
           ", but with no block there is one scale");
  }
  refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape, ", but blocks of (", block_->rows,
         ", ", block_->columns, ") in ", x_.name, "'s shape ", x_.shape,
         x_.format.codes_per_element() == 2 ? ", with two codes in a byte," : "", " need ",
         own_.shape(),
         is_tiled() ? " in the 32x8 layout, or more rows by a multiple of 32" : alternatives);
}

void ScaleGrid::check_type(const TensorType& scale) const {
  if (is_tiled() && scale.dtype != DType::float8_e8m0fnu) {
    refuse(NAN8_BAD_TYPE, scale.name, " is ", scale.format.name,
           ", but the 32x8 layout is for float8_e8m0fnu scales");
  }
}

void ScaleGrid::check_written(const TensorType& scale) const {
  if (is_tiled()) return check_given(scale);
  const bool fits =
      block_ == nullptr ? scale.size == 1 : std::ranges::equal(scale.shape, own_.shape());
  if (!fits) refuse_shape(scale, "");
}

void ScaleGrid::check_given(const TensorType& scale) const {
  check_type(scale);
  if (match_axes(scale) || x_.has_unknown_extent() || scale.has_unknown_extent()) return;
  refuse_shape(scale, ", or that shape with some axes 1 or with all its 1s left out, or one value");
}

void ScaleGrid::check_strides(const Tensor& scale) const {
  if (!is_tiled() || scale.size == 0) return;
  const int last = scale.rank() - 1;
  if (scale.strides[last] != 1 || scale.strides[last - 1] != scale.shape[last]) {
    refuse(NAN8_BAD_VALUE, scale.name, " has strides ", Shape{{scale.strides, scale.shape.size()}},
           ", but in the 32x8 layout its last two axes are contiguous");
  }
}

std::optional<ScaleGrid::AxisMap> ScaleGrid::match_axes(const TensorType& scale) const {
  if (is_tiled()) return match_padded_axes(scale);
  AxisMap map;
  map.fill(broadcast);
  if (scale.size == 1) return map;
  const bool has_every_axis = scale.rank() == own_.rank;
  int next = 0;
  for (int i = 0; i < own_.rank; ++i) {
    if (has_every_axis && scale.shape[next] == 1) {
      ++next;
    } else if (has_every_axis || own_.extents[i] != 1) {
      if (next == scale.rank() || scale.shape[next] != own_.extents[i]) return std::nullopt;
      map[i] = next++;
    }
  }
  return next == scale.rank() ? std::optional(map) : std::nullopt;
}

std::optional<ScaleGrid::AxisMap> ScaleGrid::match_padded_axes(const TensorType& scale) const {
  if (scale.rank() != own_.rank) return std::nullopt;
  for (int i = 0; i < own_.rank; ++i) {
    const int64_t more = scale.shape[i] - own_.extents[i];
    if (i == own_.rank - 2 ? more < 0 || more % 32 != 0 : more != 0) return std::nullopt;
  }
  AxisMap map;
  std::iota(map.begin(), map.end(), 0);
  return map;
}

/// The extent of a block along one of the last two axes.
int64_t ScaleGrid::block_along(int axis, int64_t extent) const {
  const int64_t given = axis == x_.rank() - 1 ? block_->columns : block_->rows;
  return given == -1 ? extent : std::min(given, extent);
}

ScaledOperands ScaleGrid::operands(const Tensor& out, const Tensor& in, const Tensor& scale,
                                   Positions positions) const {
  const int wide = in.format.bytes() > 1 ? ScaledOperands::in : ScaledOperands::out;
  const Shape shape = wide == ScaledOperands::in ? in.shape : out.shape;
  const int last = in.rank() - 1;
  ScaledOperands operands{
      .data = {out.data, in.data, scale.data},
      .axes = {},
      .block = {1, 1},
      .scale_type = scale.dtype,
      .has_nibbles = out.format.codes_per_element() * in.format.codes_per_element() > 1,
      .scale_layout = layout_,
      .padded_rows = is_tiled() ? scale.shape[last - 1] : 0};
  const AxisMap map = match_axes(scale).value_or(AxisMap{});
  const bool has_one_scale = scale.size == 1;
  const int pinned_axes = is_tiled() ? 2 : operands.has_nibbles ? 1 : 0;

  // The axes along which a block has several elements come first, and so do those that packing or
  // the layout pins. The others are free: they may be reordered and merged, as in an element-wise
  // call.
  Axes& axes = operands.axes;
  Axes free;
  int64_t position = positions == Positions::needed ? 1 : 0;
  for (int i = last; i >= 0; position *= shape[i--]) {
    const bool is_shared = map[i] == broadcast;
    const Axis axis{shape[i],
                    {stride_in_codes(out, i), stride_in_codes(in, i),
                     is_shared ? 0 : scale.strides[map[i]], position}};
    int64_t block = 1;
    if (!has_one_scale && i >= last - 1)
      block = is_shared ? axis.extent : block_along(i, axis.extent);
    if (block > 1 || i > last - pinned_axes) {
      operands.block[axes.rank] = block;
      axes.axis[axes.rank++] = axis;
    } else {
      free.push(axis);
    }
  }
  free.sort_by(wide);
  free.merge();
  for (const Axis& axis : std::span(free.axis, free.rank)) axes.push(axis);
  axes.rank = std::max(axes.rank, 2);
  if (has_one_scale) operands.block = {axes.axis[0].extent, axes.axis[1].extent};
  if (pinned_axes == 0 && axes.axis[1].gap(wide) < axes.axis[0].gap(wide))
    operands.swap_tiled_axes();
  if (pinned_axes == 0 && !has_one_scale) join_dense_matrices(operands);
  return operands;
}

}  // namespace nan8
