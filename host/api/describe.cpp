/// The C function that gives the types and shapes of a call's results.
#include <algorithm>
#include <array>

#include "host/api/checks/options.hpp"
#include "host/api/checks/result_shapes.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/quantize/scale_grid.hpp"

namespace nan8 {
namespace {

constexpr int most_inputs = 3;

/// A call as far as it is known without data, and the results that have been found for it.
struct Description {
  nan8_operation operation;
  nan8_describe_options options;
  std::array<const TensorType*, most_inputs> inputs{};  ///< null where one is absent
  nan8_result* results;
  int32_t result_count = 0;

  const TensorType& x() const { return *inputs[0]; }

  /// The type of the output that nan8_supports speaks of, where the caller can choose it.
  DType chosen_type() const {
    return result_type(operation, x(), "options->dtype", DType(options.dtype));
  }

  void add(DType type, const ResultShape& shape) {
    nan8_result& result = results[result_count++];
    result.dtype = nan8_dtype(type);
    result.rank = shape.rank;
    std::copy_n(shape.extents, shape.rank, result.shape);
    std::copy_n(shape.origins, shape.rank, result.origins);
  }
};

/// Broadcasting and segments can ask for more elements than a tensor may have.
void check_size(const ResultShape& shape) {
  const nan8_tensor result{nullptr, NAN8_UINT8, shape.rank, shape.extents, nullptr};
  [[maybe_unused]] const TensorType checked("the result", &result, Extents::may_be_unknown);
}

void describe_cast(Description& call) { call.add(call.chosen_type(), same_shape(call.x())); }

void describe_element_wise(Description& call) {
  const DType type = result_type(call.operation, call.x());
  for (const TensorType* other : std::span(call.inputs).subspan(1)) {
    if (other != nullptr) check_types(call.operation, call.x(), *other);
  }
  const ResultShape shape = broadcast_shape(call.inputs);
  check_size(shape);
  call.add(type, shape);
}

void describe_scan(Description& call) {
  call.add(result_type(call.operation, call.x()), scan_shape());
}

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
  add_reduced(call, shape, call.x().shape[0]);
}

void describe_with_given_scales(Description& call) {
  const DType type = call.chosen_type();
  const TensorType& scale = *call.inputs[1];
  check_given_scale_type(scale);
  if (call.x().has_unknown_extent() || scale.has_unknown_extent()) {
    scales_shape(call.x(), call.options.block);  // for its checks of the block
  } else {
    ScaleGrid(call.x(), call.options.block).check_scale_shape(scale);
  }
  call.add(type, same_shape(call.x()));
}

void describe_quantize(Description& call) {
  if (call.inputs[1] != nullptr) return describe_with_given_scales(call);
  const DType type = call.chosen_type();
  const ResultShape shape = scales_shape(call.x(), call.options.block);
  const nan8_dtype wanted = call.options.scale_dtype;
  const nan8_tensor given{
      nullptr, wanted != 0 ? wanted : nan8_dtype(default_scale_type), 0, {}, {}};
  const TensorType scale("options->scale_dtype", &given);
  check_written_scale_type(scale);
  call.add(type, same_shape(call.x()));
  call.add(scale.dtype, shape);
}

void describe_to_fnuz(Description& call) {
  const DType type = result_type(call.operation, call.x());
  const TensorType& scale = *call.inputs[1];
  check_given_scale_type(scale);
  call.add(type, same_shape(call.x()));
  call.add(scale.dtype, same_shape(scale, 1));
}

struct Operation {
  nan8_operation operation;
  std::array<const char*, most_inputs> input_names;
  int required_inputs;
  void (*describe)(Description&);
};

constexpr Operation operations[] = {
    {NAN8_OPERATION_CAST, {"x"}, 1, describe_cast},
    {NAN8_OPERATION_MIN_MAX, {"a", "b"}, 1, describe_element_wise},
    {NAN8_OPERATION_CLAMP, {"x", "lo", "hi"}, 1, describe_element_wise},
    {NAN8_OPERATION_CLASSIFY, {"x"}, 1, describe_element_wise},
    {NAN8_OPERATION_SCAN, {"x"}, 1, describe_scan},
    {NAN8_OPERATION_ARG_MIN_MAX, {"x"}, 1, describe_reduction},
    {NAN8_OPERATION_FOLD_MIN_MAX, {"x"}, 1, describe_reduction},
    {NAN8_OPERATION_SEGMENT_ARG_MIN_MAX, {"x", "offsets"}, 2, describe_segments},
    {NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {"x", "offsets"}, 2, describe_segments},
    {NAN8_OPERATION_QUANTIZE, {"x", "scale"}, 1, describe_quantize},
    {NAN8_OPERATION_DEQUANTIZE, {"q", "scale"}, 2, describe_with_given_scales},
    {NAN8_OPERATION_TO_FNUZ, {"q", "scale"}, 2, describe_to_fnuz},
};

}  // namespace
}  // namespace nan8

using namespace nan8;

nan8_status nan8_describe(nan8_operation operation, const nan8_tensor* const* inputs,
                          int32_t input_count, const nan8_describe_options* options,
                          nan8_result* results, int32_t* result_count) {
  return guarded(__func__, [&] {
    const Operation* row = std::ranges::find(operations, operation, &Operation::operation);
    if (row == std::end(operations)) refuse(NAN8_BAD_VALUE, "operation is ", operation);
    if (inputs == nullptr || results == nullptr || result_count == nullptr) {
      refuse(NAN8_BAD_VALUE, "inputs, results or result_count is NULL");
    }
    const auto most = most_inputs - std::ranges::count(row->input_names, nullptr);
    if (input_count < row->required_inputs || input_count > most) {
      refuse(NAN8_BAD_VALUE, "input_count is ", input_count, ", outside ", row->required_inputs,
             " to ", most);
    }

    Description call{operation, read_options("options", options), {}, results};
    std::array<std::optional<TensorType>, most_inputs> checked;
    for (int i = 0; i < input_count; ++i) {
      if (inputs[i] == nullptr && i >= row->required_inputs) continue;
      call.inputs[i] = &checked[i].emplace(row->input_names[i], inputs[i], Extents::may_be_unknown);
    }
    row->describe(call);
    *result_count = call.result_count;
  });
}
