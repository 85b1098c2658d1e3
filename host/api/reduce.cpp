/// The C functions for reductions.
#include "host/api/checks/reduce.hpp"

#include "host/api/checks/options.hpp"

using namespace nan8;
using enum rules::Extreme;

nan8_status nan8_workspace_size(const nan8_context* context, const nan8_tensor* x, int64_t segments,
                                size_t* size) {
  return guarded(__func__, [&] {
    if (size == nullptr) refuse(NAN8_BAD_VALUE, "size is NULL");
    if (segments < 0) refuse(NAN8_BAD_VALUE, "segments is ", segments);
    const nan8_context checked = read_context(context);
    *size = workspace_size(checked, TensorType("x", x), segments);
  });
}

nan8_status nan8_argmax(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                        const nan8_tensor* values, const nan8_tensor* indices,
                        const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(max, Wanted::indices, context, x, values, indices).over_axis(axis, options);
  });
}

nan8_status nan8_argmin(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                        const nan8_tensor* values, const nan8_tensor* indices,
                        const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(min, Wanted::indices, context, x, values, indices).over_axis(axis, options);
  });
}

nan8_status nan8_amax(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                      const nan8_tensor* values, const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(max, Wanted::values_alone, context, x, values, nullptr).over_axis(axis, options);
  });
}

nan8_status nan8_amin(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                      const nan8_tensor* values, const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(min, Wanted::values_alone, context, x, values, nullptr).over_axis(axis, options);
  });
}

nan8_status nan8_amax_axes(const nan8_context* context, const nan8_tensor* x, const int64_t* axes,
                           int32_t axis_count, const nan8_tensor* values,
                           const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(max, Wanted::values_alone, context, x, values, nullptr)
        .over_axes(read_axis_list(axes, axis_count), options);
  });
}

nan8_status nan8_amin_axes(const nan8_context* context, const nan8_tensor* x, const int64_t* axes,
                           int32_t axis_count, const nan8_tensor* values,
                           const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(min, Wanted::values_alone, context, x, values, nullptr)
        .over_axes(read_axis_list(axes, axis_count), options);
  });
}

nan8_status nan8_segment_argmax(const nan8_context* context, const nan8_tensor* x,
                                const nan8_tensor* offsets, const nan8_tensor* values,
                                const nan8_tensor* indices, const nan8_segment_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(max, Wanted::indices, context, x, values, indices).over_segments(offsets, options);
  });
}

nan8_status nan8_segment_argmin(const nan8_context* context, const nan8_tensor* x,
                                const nan8_tensor* offsets, const nan8_tensor* values,
                                const nan8_tensor* indices, const nan8_segment_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(min, Wanted::indices, context, x, values, indices).over_segments(offsets, options);
  });
}

nan8_status nan8_segment_max(const nan8_context* context, const nan8_tensor* x,
                             const nan8_tensor* offsets, const nan8_tensor* values,
                             const nan8_segment_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(max, Wanted::values_alone, context, x, values, nullptr)
        .over_segments(offsets, options);
  });
}

nan8_status nan8_segment_min(const nan8_context* context, const nan8_tensor* x,
                             const nan8_tensor* offsets, const nan8_tensor* values,
                             const nan8_segment_options* options) {
  return guarded(__func__, [&] {
    ReduceCall(min, Wanted::values_alone, context, x, values, nullptr)
        .over_segments(offsets, options);
  });
}
