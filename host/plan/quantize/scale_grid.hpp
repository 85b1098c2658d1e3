/// The blocks that share a scale: the shape that they give the scales, and the order of the axes.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8 {

class ScaleGrid {
 public:
  ScaleGrid(const TensorType& x, const nan8_block* given);

  Shape scale_shape() const { return {{counts_, size_t(rank_)}}; }

  /// One scale for the whole tensor may have any shape of one element.
  void check_scale_shape(const TensorType& scale) const;

  /// `out` and `in` must not be empty.
  ScaledOperands operands(const Tensor& out, const Tensor& in, const Tensor& scale) const;

 private:
  const TensorType& x_;
  const nan8_block* given_;
  int rank_;
  int64_t extents_[max_rank];
  int64_t counts_[max_rank];
};

}  // namespace nan8
