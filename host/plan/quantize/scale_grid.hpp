/// The grid of blocks that lies over a tensor, and where each block's scale is in memory.
#pragma once

#include <optional>

#include "host/api/checks/result_shapes.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8 {

class ScaleGrid {
 public:
  /// A null block means one scale for the whole tensor.
  ScaleGrid(const TensorType& x, const nan8_block* block);

  /// Scales that a call writes have their own shape, with one for each block.
  void check_written_shape(const TensorType& scale) const;

  /// Given scales may also broadcast, leave out their axes of extent 1, or be one value.
  void check_scale_shape(const TensorType& scale) const;

  /// `scale` has passed one of the checks, and `out` and `in` aren't empty.
  ScaledOperands operands(const Tensor& out, const Tensor& in, const Tensor& scale) const;

 private:
  /// For each axis of the tensor, the axis of `scale` that runs along it, or `broadcast`.
  using AxisMap = std::array<int, max_rank>;
  static constexpr int broadcast = -1;

  std::optional<AxisMap> match_axes(const TensorType& scale) const;
  [[noreturn]] void refuse_shape(const TensorType& scale, const char* alternatives) const;

  const TensorType& x_;
  const nan8_block* block_;
  ResultShape own_;
};

}  // namespace nan8
