/// The C function that gives the types and shapes of a call's results.
#include <algorithm>
#include <array>
#include <new>

#include "host/api/checks/options.hpp"
#include "host/api/describe/description.hpp"

namespace nan8 {
namespace {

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
    {NAN8_OPERATION_SEGMENT_ARG_MIN_MAX, {"x", "offsets", "options->rows"}, 2, describe_segments},
    {NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {"x", "offsets", "options->rows"}, 2, describe_segments},
    {NAN8_OPERATION_TOPK, {"x", "options->begin", "options->end"}, 1, describe_topk},
    {NAN8_OPERATION_SEGMENT_TOPK, {"x", "offsets"}, 2, describe_segment_topk},
    {NAN8_OPERATION_QUANTIZE, {"x", "scale"}, 1, describe_quantize},
    {NAN8_OPERATION_DEQUANTIZE, {"q", "scale"}, 2, describe_dequantize},
    {NAN8_OPERATION_FAKE_QUANTIZE, {"x", "scale"}, 1, describe_quantize},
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
    // An array of optionals would be zeroed first, which a small call notices.
    union Room {
      Room() {}  // NOLINT(modernize-use-equals-default): that would be deleted
      TensorType type;
    } checked[most_inputs];
    for (int i = 0; i < input_count; ++i) {
      if (inputs[i] == nullptr && i >= row->required_inputs) continue;
      call.inputs[i] = new (&checked[i].type)
          TensorType(row->input_names[i], inputs[i], Extents::may_be_unknown);
    }
    row->describe(call);
    *result_count = call.result_count;
  });
}
