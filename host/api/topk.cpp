/// The C functions for top-k.
#include "host/api/checks/topk.hpp"

#include "host/api/checks/options.hpp"

using namespace nan8;

nan8_status nan8_topk(const nan8_context* context, const nan8_tensor* x, int64_t k, int32_t axis,
                      const nan8_tensor* values, const nan8_tensor* indices,
                      const nan8_topk_options* options) {
  return guarded(__func__,
                 [&] { TopKCall(context, x, k, values, indices).over_axis(axis, options); });
}

nan8_status nan8_segment_topk(const nan8_context* context, const nan8_tensor* x,
                              const nan8_tensor* offsets, int64_t k, const nan8_tensor* values,
                              const nan8_tensor* indices,
                              const nan8_segment_topk_options* options) {
  return guarded(__func__,
                 [&] { TopKCall(context, x, k, values, indices).over_segments(offsets, options); });
}

nan8_status nan8_topk_workspace_size(const nan8_context* context, const nan8_tensor* x, int64_t k,
                                     int32_t axis, size_t* size) {
  return guarded(__func__, [&] {
    if (size == nullptr) refuse(NAN8_BAD_VALUE, "size is NULL");
    const nan8_context checked = read_context(context);
    const TensorType type("x", x);
    *size = topk_workspace_size(checked, type, k, read_topk_axis(type, axis));
  });
}

nan8_status nan8_segment_topk_workspace_size(const nan8_context* context, const nan8_tensor* x,
                                             int64_t segments, int64_t k, size_t* size) {
  return guarded(__func__, [&] {
    if (size == nullptr) refuse(NAN8_BAD_VALUE, "size is NULL");
    if (segments < 0) refuse(NAN8_BAD_VALUE, "segments is ", segments);
    const nan8_context checked = read_context(context);
    *size = segment_topk_workspace_size(checked, TensorType("x", x), segments, k);
  });
}
