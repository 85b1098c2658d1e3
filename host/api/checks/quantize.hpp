/// Checks scales, and the options that choose them.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

/// These two refuse the first scale that fails. Those in device memory can't be checked.
void check_can_divide_by(const nan8_context& context, const Tensor& scale);
void check_can_double(const nan8_context& context, const Tensor& scale);

rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale);

}  // namespace nan8
