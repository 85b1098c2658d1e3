/// The C++ API: reductions.
#pragma once

#include "nan8/cpp/call.hpp"

namespace nan8 {

inline constexpr int all_axes = NAN8_ALL_AXES;

struct SegmentOptions {
  NanPolicy nan = NanPolicy::propagate;
  bool absolute = false;                       ///< count indices from the array's start
  std::optional<Scalar> empty = std::nullopt;  ///< an empty segment's value
  int32_t* bad_offsets = nullptr;              ///< GPU: a device word that bad offsets set to 1
  std::optional<Input> rows = std::nullopt;    ///< reduce x[rows] without making it
};

template <>
struct detail::AsC<SegmentOptions> : Pointed<nan8_segment_options>, Pinned {
  AsC<std::optional<Scalar>> empty;
  AsC<std::optional<Input>> rows;

  explicit AsC(const SegmentOptions& options) : empty(options.empty), rows(options.rows) {
    value = {sizeof(value),       nan8_nan_policy(options.nan), empty,
             options.bad_offsets, options.absolute ? 1 : 0,     rows};
  }
};

enum class TopKOrder : nan8_topk_order { value = NAN8_ORDER_BY_VALUE, index = NAN8_ORDER_BY_INDEX };

struct TopKOptions {
  bool largest = true;
  NanPolicy nan = NanPolicy::propagate;
  TopKOrder order = TopKOrder::value;
  std::optional<Input> begin = std::nullopt;  ///< each row's first column
  std::optional<Input> end = std::nullopt;    ///< the column after each row's last
};

template <>
struct detail::AsC<TopKOptions> : Pointed<nan8_topk_options>, Pinned {
  AsC<std::optional<Input>> begin;
  AsC<std::optional<Input>> end;

  explicit AsC(const TopKOptions& options) : begin(options.begin), end(options.end) {
    value = {sizeof(value),
             nan8_nan_policy(options.nan),
             options.largest ? 0 : 1,
             nan8_topk_order(options.order),
             begin,
             end};
  }
};

struct SegmentTopKOptions {
  bool largest = true;
  NanPolicy nan = NanPolicy::propagate;
  TopKOrder order = TopKOrder::value;
  bool absolute = false;           ///< count indices from the array's start
  int32_t* bad_offsets = nullptr;  ///< GPU: a device word that bad offsets set to 1
};

template <>
struct detail::AsC<SegmentTopKOptions> : Pointed<nan8_segment_topk_options> {
  explicit AsC(const SegmentTopKOptions& options)
      : Pointed{{sizeof(value), nan8_nan_policy(options.nan), options.largest ? 0 : 1,
                 nan8_topk_order(options.order), options.bad_offsets, options.absolute ? 1 : 0}} {}
};

inline size_t workspace_size(const Context& on, const Input& x, int64_t segments = 0) {
  size_t size = 0;
  detail::call(nan8_workspace_size, on, x, segments, &size);
  return size;
}

inline void argmax(const Context& on, const Input& x, int axis, const Output& indices,
                   MinMaxOptions options = {}) {
  detail::call(nan8_argmax, on, x, axis, nullptr, indices, options);
}
inline void argmax(const Context& on, const Input& x, int axis, const Output& values,
                   const Output& indices, MinMaxOptions options = {}) {
  detail::call(nan8_argmax, on, x, axis, values, indices, options);
}
inline void argmin(const Context& on, const Input& x, int axis, const Output& indices,
                   MinMaxOptions options = {}) {
  detail::call(nan8_argmin, on, x, axis, nullptr, indices, options);
}
inline void argmin(const Context& on, const Input& x, int axis, const Output& values,
                   const Output& indices, MinMaxOptions options = {}) {
  detail::call(nan8_argmin, on, x, axis, values, indices, options);
}
inline void amax(const Context& on, const Input& x, int axis, const Output& values,
                 MinMaxOptions options = {}) {
  detail::call(nan8_amax, on, x, axis, values, options);
}
inline void amin(const Context& on, const Input& x, int axis, const Output& values,
                 MinMaxOptions options = {}) {
  detail::call(nan8_amin, on, x, axis, values, options);
}
inline void amax_axes(const Context& on, const Input& x, const Dims& axes, const Output& values,
                      MinMaxOptions options = {}) {
  detail::call(nan8_amax_axes, on, x, axes.data(), axes.rank(), values, options);
}
inline void amin_axes(const Context& on, const Input& x, const Dims& axes, const Output& values,
                      MinMaxOptions options = {}) {
  detail::call(nan8_amin_axes, on, x, axes.data(), axes.rank(), values, options);
}

inline void segment_argmax(const Context& on, const Input& x, const Input& offsets,
                           const Output& indices, const SegmentOptions& options = {}) {
  detail::call(nan8_segment_argmax, on, x, offsets, nullptr, indices, options);
}
inline void segment_argmax(const Context& on, const Input& x, const Input& offsets,
                           const Output& values, const Output& indices,
                           const SegmentOptions& options = {}) {
  detail::call(nan8_segment_argmax, on, x, offsets, values, indices, options);
}
inline void segment_argmin(const Context& on, const Input& x, const Input& offsets,
                           const Output& indices, const SegmentOptions& options = {}) {
  detail::call(nan8_segment_argmin, on, x, offsets, nullptr, indices, options);
}
inline void segment_argmin(const Context& on, const Input& x, const Input& offsets,
                           const Output& values, const Output& indices,
                           const SegmentOptions& options = {}) {
  detail::call(nan8_segment_argmin, on, x, offsets, values, indices, options);
}
inline void segment_max(const Context& on, const Input& x, const Input& offsets,
                        const Output& values, const SegmentOptions& options = {}) {
  detail::call(nan8_segment_max, on, x, offsets, values, options);
}
inline void segment_min(const Context& on, const Input& x, const Input& offsets,
                        const Output& values, const SegmentOptions& options = {}) {
  detail::call(nan8_segment_min, on, x, offsets, values, options);
}

inline size_t topk_workspace_size(const Context& on, const Input& x, int64_t k, int axis) {
  size_t size = 0;
  detail::call(nan8_topk_workspace_size, on, x, k, axis, &size);
  return size;
}
inline void topk(const Context& on, const Input& x, int64_t k, int axis, const Output& indices,
                 const TopKOptions& options = {}) {
  detail::call(nan8_topk, on, x, k, axis, nullptr, indices, options);
}
inline void topk(const Context& on, const Input& x, int64_t k, int axis, const Output& values,
                 const Output& indices, const TopKOptions& options = {}) {
  detail::call(nan8_topk, on, x, k, axis, values, indices, options);
}

inline size_t segment_topk_workspace_size(const Context& on, const Input& x, int64_t segments,
                                          int64_t k) {
  size_t size = 0;
  detail::call(nan8_segment_topk_workspace_size, on, x, segments, k, &size);
  return size;
}
inline void segment_topk(const Context& on, const Input& x, const Input& offsets, int64_t k,
                         const Output& indices, const SegmentTopKOptions& options = {}) {
  detail::call(nan8_segment_topk, on, x, offsets, k, nullptr, indices, options);
}
inline void segment_topk(const Context& on, const Input& x, const Input& offsets, int64_t k,
                         const Output& values, const Output& indices,
                         const SegmentTopKOptions& options = {}) {
  detail::call(nan8_segment_topk, on, x, offsets, k, values, indices, options);
}

}  // namespace nan8
