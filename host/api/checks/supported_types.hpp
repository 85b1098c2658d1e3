/// Which operation takes which types.
#pragma once

#include "host/api/checks/tensor.hpp"

namespace nan8 {

/// Refuses a pair of types that nan8_supports denies, naming both.
void check_types(nan8_operation operation, const TensorType& x, const TensorType& out);

/// The type that the operation takes `x` to. That is `wanted`, which messages call `name`, unless
/// it is `none` and the operation has a default.
DType result_type(nan8_operation operation, const TensorType& x, const char* name = nullptr,
                  DType wanted = DType::none);

/// That of the scales which quantize writes for these codes.
DType default_scale_type(DType codes);

/// For the scales of dequantize and to_fnuz.
void check_given_scale_type(nan8_operation operation, const TensorType& scale);

void check_quantize_scale_type(DType codes, const TensorType& scale, bool is_given);

}  // namespace nan8
