#include "host/api/checks/winners.hpp"

#include <algorithm>

#include "host/api/checks/options.hpp"
#include "host/api/checks/result_shapes.hpp"
#include "host/api/checks/supported_types.hpp"

namespace nan8 {

WinnerOutputs::WinnerOutputs(Wanted wanted, const Tensor& x, const nan8_tensor* given_values,
                             const nan8_tensor* given_indices) {
  if (wanted == Wanted::indices) {
    const Tensor& output = indices.emplace(Tensor::output("indices", given_indices));
    check_types(NAN8_OPERATION_ARG_MIN_MAX, x, output);
    check_disjoint(output, x);
  }
  if (wanted == Wanted::values_alone || given_values != nullptr) {
    const Tensor& output = values.emplace(Tensor::output("values", given_values));
    check_types(NAN8_OPERATION_FOLD_MIN_MAX, x, output);
    check_disjoint(output, x);
    if (indices) check_disjoint(output, *indices);
  }
}

void WinnerOutputs::check_shape(Shape expected) const {
  const auto check = [&](const Tensor& output) {
    if (std::ranges::equal(output.shape, expected)) return;
    refuse(NAN8_BAD_VALUE, output.name, " has shape ", output.shape, ", but should have ",
           expected);
  };
  if (values) check(*values);
  if (indices) check(*indices);
}

void WinnerOutputs::check_apart_from(const Tensor& input) const {
  if (values) check_disjoint(*values, input);
  if (indices) check_disjoint(*indices, input);
}

void WinnerOutputs::check_index_range(int64_t length) const {
  if (indices) nan8::check_index_range(indices->name, indices->dtype, length);
}

NanPolicy read_nan_policy(nan8_nan_policy nan) {
  if (nan == NAN8_NAN_ASSUME_NONE) {
    refuse(NAN8_BAD_VALUE, "options->nan is assume_none, which only element-wise calls take");
  }
  return read_enum("options->nan", nan, NanPolicy::ignore);
}

void check_workspace(const nan8_context& context, size_t needed, const WinnerOutputs& outputs,
                     std::initializer_list<const Tensor*> inputs) {
  if (needed == 0) return;
  const size_t given = context.workspace != nullptr ? context.workspace_size : 0;
  if (given < needed) {
    refuse(NAN8_BAD_VALUE, "context->workspace has ", given, " bytes, but the call needs ", needed);
  }
  if (reinterpret_cast<uintptr_t>(context.workspace) % 16 != 0) {
    refuse(NAN8_BAD_VALUE, "context->workspace is at ", context.workspace,
           ", which is not aligned to 16 bytes");
  }
  const auto extent = int64_t(needed);
  const nan8_tensor bytes{context.workspace, NAN8_UINT8, 1, &extent, nullptr};
  const Tensor workspace = Tensor::output("context->workspace", &bytes);
  for (const Tensor* input : inputs) {
    if (input != nullptr) check_disjoint(workspace, *input);
  }
  if (outputs.values) check_disjoint(workspace, *outputs.values);
  if (outputs.indices) check_disjoint(workspace, *outputs.indices);
}

}  // namespace nan8
