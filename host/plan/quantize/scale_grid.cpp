#include "host/plan/quantize/scale_grid.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/refusal.hpp"

namespace nan8 {

ScaleGrid::ScaleGrid(const TensorType& x, const nan8_block* block)
    : x_(x), block_(block), own_(scales_shape(x, block)) {}

void ScaleGrid::refuse_shape(const TensorType& scale, const char* alternatives) const {
  if (block_ == nullptr) {
    refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape,
           ", but with no block there is one scale");
  }
  refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape, ", but blocks of (", block_->rows,
         ", ", block_->columns, ") in ", x_.name, "'s shape ", x_.shape, " need ", own_.shape(),
         alternatives);
}

void ScaleGrid::check_written_shape(const TensorType& scale) const {
  const bool fits =
      block_ == nullptr ? scale.size == 1 : std::ranges::equal(scale.shape, own_.shape());
  if (!fits) refuse_shape(scale, "");
}

void ScaleGrid::check_scale_shape(const TensorType& scale) const {
  if (match_axes(scale)) return;
  refuse_shape(scale, ", or that shape with some axes 1 or with all its 1s left out, or one value");
}

std::optional<ScaleGrid::AxisMap> ScaleGrid::match_axes(const TensorType& scale) const {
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

ScaledOperands ScaleGrid::operands(const Tensor& out, const Tensor& in, const Tensor& scale) const {
  ScaledOperands operands{{out.data, in.data, scale.data}, {}, {1, 1}, scale.dtype};
  const int wide = in.format.bytes() > 1 ? ScaledOperands::in : ScaledOperands::out;
  const AxisMap map = match_axes(scale).value_or(AxisMap{});
  const bool has_one_scale = scale.size == 1;

  // The axes along which a block has several elements come first. The others are free: they may be
  // reordered and merged, as in an element-wise call.
  Axes& axes = operands.axes;
  Axes free;
  for (int i = in.rank() - 1; i >= 0; --i) {
    const bool is_shared = map[i] == broadcast;
    const Axis axis{in.shape[i],
                    {out.strides[i], in.strides[i], is_shared ? 0 : scale.strides[map[i]]}};
    int64_t block = 1;
    if (!has_one_scale && i >= in.rank() - 2)
      block = is_shared ? axis.extent : std::min(own_.origins[i].divisor, axis.extent);
    if (block > 1) operands.block[axes.rank] = block;
    (block > 1 ? axes : free).push(axis);
  }
  free.sort_by(wide);
  free.merge();
  for (const Axis& axis : std::span(free.axis, free.rank)) axes.push(axis);
  axes.rank = std::max(axes.rank, 2);
  if (has_one_scale) operands.block = {axes.axis[0].extent, axes.axis[1].extent};

  // A stride of 0 wraps around, so a broadcast axis counts as the slower.
  const auto pace = [&](int i) { return uint64_t(std::abs(axes.axis[i].stride[wide])) - 1; };
  if (pace(1) < pace(0)) operands.swap_tiled_axes();
  return operands;
}

}  // namespace nan8
