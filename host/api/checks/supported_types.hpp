#pragma once

#include "host/api/checks/tensor.hpp"

namespace nan8 {

/// Refuses a pair of types that nan8_supports denies, naming both.
void check_types(nan8_operation operation, const TensorType& x, const TensorType& out);

}  // namespace nan8
