#include "host/api/checks/segments.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"

namespace nan8 {

void check_index_type(const TensorType& array) {
  if (array.dtype == DType::int32 || array.dtype == DType::int64) return;
  refuse(NAN8_BAD_TYPE, array.name, " is ", array.format.name, ", but should be int32 or int64");
}

// Here and below, a quick pass says whether any is bad, and only then a slow one names the first.
Segments read_segments(const nan8_context& context, const Tensor& offsets, int64_t positions) {
  const Segments segments{.count = offsets.size - 1,
                          .positions = positions,
                          .offsets = offsets.data,
                          .offset_stride = offsets.strides[0],
                          .offset_bytes = offsets.format.bytes()};
  if (context.backend != NAN8_BACKEND_CPU || cpu_backend::are_offsets_valid(context, segments)) {
    return segments;
  }
  for (int64_t i = 0; i <= segments.count; ++i) {
    const int64_t offset = segments.offset(i);
    if (offset < 0 || offset > positions) {
      refuse(NAN8_BAD_VALUE, "offsets[", i, "] is ", offset, ", outside 0 to ", positions);
    }
    if (i > 0 && offset < segments.offset(i - 1)) {
      refuse(NAN8_BAD_VALUE, "offsets[", i, "] is ", offset, ", below offsets[", i - 1,
             "] = ", segments.offset(i - 1));
    }
  }
  return segments;
}

void check_host_rows(const nan8_context& context, const Segments& segments,
                     const GatheredRows& gathered) {
  if (context.backend != NAN8_BACKEND_CPU) return;
  const int64_t begin = segments.start(0);
  const int64_t end = segments.start(segments.count);
  if (cpu_backend::are_rows_valid(context, gathered, begin, end)) return;
  for (int64_t i = begin; i < end; ++i) {
    const int64_t row = gathered.rows[i * gathered.stride];
    if (row < 0 || row >= gathered.count) {
      refuse(NAN8_BAD_VALUE, "options->rows[", i, "] is ", row, ", outside 0 to ",
             gathered.count - 1);
    }
  }
}

int64_t elements_in_rows(const TensorType& x, int64_t rows) {
  int64_t in_one_row = 1;
  for (int i = 1; i < x.rank(); ++i) in_one_row *= std::abs(x.shape[i]);  // unknown counts as 1
  int64_t elements = 0;
  if (__builtin_mul_overflow(rows, in_one_row, &elements)) return max_elements + 1;
  return std::min(elements, max_elements + 1);
}

}  // namespace nan8
