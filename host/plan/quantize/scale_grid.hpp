/// The grid of blocks that lies over a tensor, and where each block's scale is in memory.
#pragma once

#include <optional>

#include "host/api/checks/result_shapes.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8 {

class ScaleGrid {
 public:
  enum class Positions : uint8_t { unused, needed };

  /// A null block means one scale for the whole tensor.
  ScaleGrid(const TensorType& x, const nan8_block* block, ScaleLayout layout);

  const ResultShape& own_shape() const { return own_; }

  /// Refuses a type that the layout doesn't take. The next two do that as well.
  void check_type(const TensorType& scale) const;

  /// Scales that a call writes have their own shape, with one for each block.
  void check_written(const TensorType& scale) const;

  /// Given scales may also broadcast, leave out their axes of extent 1, or be one value. Shapes
  /// with an unknown extent pass.
  void check_given(const TensorType& scale) const;

  void check_strides(const Tensor& scale) const;

  /// `scale` has passed the checks, and `out` and `in` aren't empty.
  ScaledOperands operands(const Tensor& out, const Tensor& in, const Tensor& scale,
                          Positions positions = Positions::unused) const;

 private:
  /// For each axis of the tensor, the axis of `scale` that runs along it, or `broadcast`.
  using AxisMap = std::array<int, max_rank>;
  static constexpr int broadcast = -1;

  bool is_tiled() const { return layout_ == ScaleLayout::tiles_32x8; }
  std::optional<AxisMap> match_axes(const TensorType& scale) const;
  std::optional<AxisMap> match_padded_axes(const TensorType& scale) const;
  int64_t block_along(int axis, int64_t extent) const;
  [[noreturn]] void refuse_shape(const TensorType& scale, const char* alternatives) const;

  const TensorType& x_;
  const nan8_block* block_;
  ScaleLayout layout_;
  ResultShape own_;
};

}  // namespace nan8
