/// A call that nan8_describe is asked about, and each family's answers.
#pragma once

#include <algorithm>
#include <array>

#include "host/api/checks/result_shapes.hpp"
#include "host/api/checks/supported_types.hpp"

namespace nan8 {

inline constexpr int most_inputs = 3;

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
inline void check_size(const ResultShape& shape) {
  const nan8_tensor result{nullptr, NAN8_UINT8, shape.rank, shape.extents, nullptr};
  [[maybe_unused]] const TensorType checked("the result", &result, Extents::may_be_unknown);
}

void describe_cast(Description& call);
void describe_element_wise(Description& call);
void describe_scan(Description& call);
void describe_reduction(Description& call);
void describe_segments(Description& call);
void describe_topk(Description& call);
void describe_segment_topk(Description& call);
void describe_dequantize(Description& call);
void describe_quantize(Description& call);
void describe_to_fnuz(Description& call);

}  // namespace nan8
