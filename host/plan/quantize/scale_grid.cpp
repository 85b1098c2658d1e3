#include "host/plan/quantize/scale_grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "host/api/checks/refusal.hpp"

namespace nan8 {

ScaleGrid::ScaleGrid(const TensorType& x, const nan8_block* given)
    : x_(x), given_(given), rank_(given != nullptr ? x.rank() : 0) {
  if (given == nullptr) return;
  const auto is_extent = [](int64_t extent) { return extent > 0 || extent == -1; };
  if (!is_extent(given->rows) || !is_extent(given->columns)) {
    refuse(NAN8_BAD_VALUE, "block is (", given->rows, ", ", given->columns,
           "), but each part is above 0, or -1 for the whole axis");
  }
  if (rank_ == 0) refuse(NAN8_BAD_VALUE, x.name, " has no axes, so it can't have a block");
  for (int i = 0; i < rank_; ++i) {
    const int64_t wanted = i == rank_ - 1 ? given->columns : i == rank_ - 2 ? given->rows : 1;
    extents_[i] = std::max<int64_t>(wanted == -1 ? x.shape[i] : std::min(wanted, x.shape[i]), 1);
    counts_[i] = wanted == -1 ? 1 : divide_up(x.shape[i], extents_[i]);
  }
}

void ScaleGrid::check_scale_shape(const TensorType& scale) const {
  if (given_ == nullptr && scale.size != 1) {
    refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape,
           ", but with no block there is one scale");
  }
  if (given_ != nullptr && !std::ranges::equal(scale.shape, scale_shape())) {
    refuse(NAN8_BAD_VALUE, scale.name, " has shape ", scale.shape, ", but blocks of (",
           given_->rows, ", ", given_->columns, ") in ", x_.name, "'s shape ", x_.shape, " need ",
           scale_shape());
  }
}

ScaledOperands ScaleGrid::operands(const Tensor& out, const Tensor& in, const Tensor& scale) const {
  ScaledOperands operands{{out.data, in.data, scale.data}, {}, {1, 1}, scale.format.bytes()};
  const int wide = in.format.bytes() > 1 ? ScaledOperands::in : ScaledOperands::out;

  // Axes that blocks don't join elements along may be reordered and merged freely.
  Axes& axes = operands.axes;
  Axes free;
  for (int i = in.rank() - 1; i >= 0; --i) {
    const Axis axis{in.shape[i], {out.strides[i], in.strides[i], rank_ > 0 ? scale.strides[i] : 0}};
    const bool is_free = rank_ == 0 || extents_[i] == 1;
    if (!is_free) operands.block[axes.rank] = extents_[i];
    (is_free ? free : axes).push(axis);
  }
  free.sort_by(wide);
  free.merge();
  for (const Axis& axis : std::span(free.axis, free.rank)) axes.push(axis);
  axes.rank = std::max(axes.rank, 2);
  if (rank_ == 0) operands.block = {axes.axis[0].extent, axes.axis[1].extent};

  const auto step = [&](int i) { return uint64_t(std::abs(axes.axis[i].stride[wide])) - 1; };
  if (step(1) < step(0)) operands.swap_tiled_axes();
  return operands;
}

}  // namespace nan8
