#include "host/api/checks/reduce.hpp"

#include "host/api/checks/refusal.hpp"
#include "host/api/checks/topk.hpp"
#include "host/api/describe/description.hpp"

namespace nan8 {

namespace {

/// Adds the values and, for the operations that have them, the indices.
void add_reduced(Description& call, const ResultShape& shape, int64_t length) {
  const DType values = result_type(NAN8_OPERATION_FOLD_MIN_MAX, call.x());
  if (call.operation == NAN8_OPERATION_FOLD_MIN_MAX ||
      call.operation == NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX) {
    return call.add(values, shape);
  }
  const DType indices = call.chosen_type();
  check_index_range("options->dtype", indices, length);
  call.add(values, shape);
  call.add(indices, shape);
}

}  // namespace

void describe_reduction(Description& call) {
  std::optional<std::span<const int64_t>> list;
  if (call.options.axes != nullptr) {
    list = read_axis_list(call.options.axes, call.options.axis_count);
    if (call.operation == NAN8_OPERATION_ARG_MIN_MAX && list->size() != 1) {
      refuse(NAN8_BAD_VALUE, "options->axes is ", Shape{*list},
             ", but indices count along one axis, or through the whole array");
    }
  }
  const ReducedAxes axes(call.x(), list);
  add_reduced(call, reduced_shape(call.x(), axes, call.options.keep_axes != 0), axes.length());
}

void describe_segments(Description& call) {
  const ResultShape shape = segmented_shape(call.x(), *call.inputs[1]);
  check_size(shape);
  const TensorType* rows = call.inputs[2];
  if (rows != nullptr) check_rows(call.x(), *rows);
  add_reduced(call, shape, rows != nullptr ? rows->shape[0] : call.x().shape[0]);
}

void describe_topk(Description& call) {
  if (call.options.axes == nullptr || call.options.axis_count != 1) {
    refuse(NAN8_BAD_VALUE, "options->axes should list the one axis that top-k runs along");
  }
  const int axis = read_topk_axis(call.x(), call.options.axes[0]);
  const ResultShape shape =
      topk_shape(call.x(), call.options.k, axis, call.inputs[1], call.inputs[2]);
  check_size(shape);
  add_reduced(call, shape, call.x().shape[axis]);
}

void describe_segment_topk(Description& call) {
  const ResultShape shape = segment_topk_shape(call.x(), *call.inputs[1], call.options.k);
  check_size(shape);
  add_reduced(call, shape, call.x().shape[0]);
}

}  // namespace nan8
