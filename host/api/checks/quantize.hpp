/// Checks scales, and the options that choose them.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

/// These three refuse the first value that fails, so the values have to be in host memory.
void check_can_divide_by(const Tensor& scale);
void check_can_double(const Tensor& scale);
void check_can_limit_by(const Tensor& limit);

void check_one_float32(const TensorType& tensor);

ScaleLayout read_scale_layout(const char* name, int64_t layout);
Overflow read_overflow(const nan8_quantize_options& options, const rules::Format& to);
rules::ChooseScale read_scale_options(const nan8_quantize_options& options, const rules::Format& to,
                                      const TensorType& scale);

}  // namespace nan8
