/// Checks scales, and the options that choose them.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

void check_scale_type(const TensorType& scale);

/// Refuses the first scale that is bad or above `most`. Those in device memory can't be checked.
void check_scale_values(const nan8_context& context, const Tensor& scale,
                        uint32_t most = rules::f32::largest);

rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale);

}  // namespace nan8
