/// Checks the arrays of integers that steer a call. Only the CPU's can be read beforehand: a GPU's
/// kernels clamp what they find.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8 {

/// Refuses any type but int32 and int64.
void check_index_type(const TensorType& array);

inline IndexArray index_array(const Tensor& array) {
  return {array.size > 0 ? array.data : nullptr, array.format.bytes()};
}

/// The segments of a line of `positions`. `offsets` has passed segmented_shape's checks.
Segments read_segments(const nan8_context& context, const Tensor& offsets, int64_t positions);

/// Refuses a row that some segment takes and `x` doesn't have.
void check_host_rows(const nan8_context& context, const Segments& segments,
                     const GatheredRows& gathered);

/// The size that `x` would have with `rows` along axis 0, or max_elements + 1 if that is less.
int64_t elements_in_rows(const TensorType& x, int64_t rows);

}  // namespace nan8
