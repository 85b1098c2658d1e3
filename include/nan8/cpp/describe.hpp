/// The C++ API: the types and shapes of results.
#pragma once

#include <vector>

#include "nan8/cpp/quantize.hpp"

namespace nan8 {

/// What a call's results depend on besides its inputs: see nan8_describe_options.
struct DescribeOptions {
  DType dtype = DType::none;
  DType scale_dtype = DType::none;
  Block block = per_tensor;
  std::optional<Dims> axes = std::nullopt;  ///< those to reduce; all, if there is no list
  bool keep_axes = false;
  int64_t k = 0;
  ScaleLayout scale_layout = ScaleLayout::plain;
};

template <>
struct detail::AsC<DescribeOptions> : Pointed<nan8_describe_options> {
  explicit AsC(const DescribeOptions& options) {
    value = {sizeof(value),
             nan8_dtype(options.dtype),
             nan8_dtype(options.scale_dtype),
             options.keep_axes ? 1 : 0,
             AsC<Block>(options.block),
             options.axes ? options.axes->data() : nullptr,
             options.axes ? options.axes->rank() : 0,
             options.k,
             int64_t(options.scale_layout)};
  }
};

/// The types and shapes of a call's results. The inputs' data may be null.
inline std::vector<nan8_result> describe(nan8_operation operation,
                                         const std::vector<std::optional<Input>>& inputs,
                                         const DescribeOptions& options = {}) {
  const std::vector<detail::AsC<std::optional<Input>>> tensors(inputs.begin(), inputs.end());
  const std::vector<const nan8_tensor*> pointers(tensors.begin(), tensors.end());
  std::array<nan8_result, 2> results{};
  int32_t count = 0;
  detail::call(nan8_describe, operation, pointers.data(), int32_t(pointers.size()), options,
               results.data(), &count);
  return {results.begin(), results.begin() + count};
}

}  // namespace nan8
