/// Checks a reduction's arguments, and brings its axes into the form of a ReduceJob.
#pragma once

#include <optional>

#include "host/api/checks/result_shapes.hpp"
#include "host/api/checks/winners.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8 {

class ReduceCall {
 public:
  ReduceCall(rules::Extreme extreme, Wanted wanted, const nan8_context* context,
             const nan8_tensor* x, const nan8_tensor* values, const nan8_tensor* indices);

  /// With no list, over all axes.
  void over_axes(std::optional<std::span<const int64_t>> list, const nan8_min_max_options* options);
  void over_axis(int64_t axis, const nan8_min_max_options* options);
  void over_segments(const nan8_tensor* given_offsets, const nan8_segment_options* options);

 private:
  void arrange_axes(const ReducedAxes& reduced);

  /// Each is null in a call that doesn't have it.
  void run(const Tensor* offsets, const Tensor* rows) const;

  nan8_context context_;
  Tensor x_;
  WinnerOutputs outputs_;
  ReduceJob job_;
};

/// Checks the type and shape of the rows to gather from `x`, which has an axis.
void check_rows(const TensorType& x, const TensorType& rows);

/// What nan8_workspace_size gives.
size_t workspace_size(const nan8_context& context, const TensorType& x, int64_t segments);

}  // namespace nan8
