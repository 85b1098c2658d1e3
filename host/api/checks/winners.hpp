/// What reductions and top-k check alike: their two outputs, their NaN policy and their workspace.
#pragma once

#include <initializer_list>
#include <optional>

#include "host/api/checks/tensor.hpp"

namespace nan8 {

enum class Wanted : uint8_t { indices, values_alone };

/// The outputs for the winners' values and indices. They are apart from `x` and from each other.
struct WinnerOutputs {
  std::optional<Tensor> values;
  std::optional<Tensor> indices;

  WinnerOutputs(Wanted wanted, const Tensor& x, const nan8_tensor* given_values,
                const nan8_tensor* given_indices);

  void check_shape(Shape expected) const;
  void check_apart_from(const Tensor& input) const;

  /// Refuses indices of a type that can't number `length` elements.
  void check_index_range(int64_t length) const;

  template <class Job>
  void describe_in(Job& job) const {
    if (values) job.values = values->data;
    if (!indices) return;
    job.indices = indices->data;
    job.index_bytes = indices->format.bytes();
  }
};

NanPolicy read_nan_policy(nan8_nan_policy nan);

/// Refuses a workspace that is too small or misaligned, or that overlaps an operand. Inputs that
/// the call lacks are null.
void check_workspace(const nan8_context& context, size_t needed, const WinnerOutputs& outputs,
                     std::initializer_list<const Tensor*> inputs);

}  // namespace nan8
