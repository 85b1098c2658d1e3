/// Checks a top-k's arguments, and brings them into the form of a TopKJob.
#pragma once

#include "host/api/checks/result_shapes.hpp"
#include "host/api/checks/winners.hpp"
#include "host/plan/topk/job.hpp"

namespace nan8 {

class TopKCall {
 public:
  TopKCall(const nan8_context* context, const nan8_tensor* x, int64_t k, const nan8_tensor* values,
           const nan8_tensor* indices);

  void over_axis(int64_t given_axis, const nan8_topk_options* options);
  void over_segments(const nan8_tensor* given_offsets, const nan8_segment_topk_options* options);

 private:
  template <class Options>
  void choose_order(const Options& options);

  /// The strides of `x` along one of its axes, and of the outputs along one of theirs.
  Offsets strides(int x_axis, int output_axis) const;

  /// The arguments are the inputs besides `x`, or null.
  void run(const Tensor* one, const Tensor* another);

  nan8_context context_;
  Tensor x_;
  WinnerOutputs outputs_;
  TopKJob job_;
};

/// The axis, counted from the start.
int read_topk_axis(const TensorType& x, int64_t axis);

/// These also check `k`, the offsets, and the bounds, which are null where there are none.
ResultShape topk_shape(const TensorType& x, int64_t k, int axis, const TensorType* begin,
                       const TensorType* end);
ResultShape segment_topk_shape(const TensorType& x, const TensorType& offsets, int64_t k);

/// What the C functions of these names give.
size_t topk_workspace_size(const nan8_context& context, const TensorType& x, int64_t k, int axis);
size_t segment_topk_workspace_size(const nan8_context& context, const TensorType& x,
                                   int64_t segments, int64_t k);

}  // namespace nan8
