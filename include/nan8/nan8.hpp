/// The C++20 API: typed, header-only, and thin over nan8.h, which states each call's corners.
/// A refused call throws nan8::Error.
#pragma once

#include <optional>
#include <vector>

#include "nan8/nan8.h"
#include "nan8/types.hpp"
#include "nan8/view.hpp"

namespace nan8 {

using Context = nan8_context;

struct CpuOptions {
  int threads = 0;  ///< the most to use; 0 means OpenMP's setting
  Isa isa = Isa::best;
};

constexpr Context cpu(CpuOptions options = {}) {
  return {sizeof(Context), NAN8_BACKEND_CPU, options.threads, nan8_isa(options.isa), {}, {}, {}};
}

/// `stream` is a hipStream_t. Only reductions need a workspace.
constexpr Context gpu(void* stream, void* workspace = nullptr, size_t workspace_size = 0) {
  return {sizeof(Context), NAN8_BACKEND_GPU, {}, {}, stream, workspace, workspace_size};
}

inline constexpr int all_axes = NAN8_ALL_AXES;

struct CastOptions {
  Overflow overflow = Overflow::saturate;
};

/// The rows and columns that share a scale; -1 means the whole axis.
struct Block {
  std::optional<nan8_block> extents = std::nullopt;

  constexpr Block() = default;
  constexpr Block(int64_t rows, int64_t columns) : extents(nan8_block{rows, columns}) {}
};

inline constexpr Block per_tensor;
inline constexpr Block per_token{1, -1};
inline constexpr Block per_column{-1, 1};

struct QuantizeOptions {
  ScaleRule scale_rule = ScaleRule::by_scale_type;
  std::optional<Scalar> bound = std::nullopt;
  std::optional<Scalar> amax_limit = std::nullopt;
  std::optional<Scalar> min_scale = std::nullopt;
  bool divide = false;
  Overflow overflow = Overflow::saturate;
};

struct MinMaxOptions {
  NanPolicy nan = NanPolicy::propagate;
};

struct SegmentOptions {
  NanPolicy nan = NanPolicy::propagate;
  bool absolute = false;                       ///< count indices from the array's start
  std::optional<Scalar> empty = std::nullopt;  ///< an empty segment's value
  int32_t* bad_offsets = nullptr;              ///< GPU: a device word that bad offsets set to 1
};

/// What a call's results depend on besides its inputs: see nan8_describe_options.
struct DescribeOptions {
  DType dtype = DType::none;
  DType scale_dtype = DType::none;
  Block block = per_tensor;
  std::optional<Dims> axes = std::nullopt;  ///< those to reduce; all, if there is no list
  bool keep_axes = false;
};

namespace detail {

/// A C struct that lives as long as the call that takes its address.
template <class T>
struct Temporary {
  T value;
  operator const T*() const { return &value; }
};

template <class Void>
Temporary<nan8_tensor> to_c(const View<Void>& view) {
  return Temporary<nan8_tensor>{view.tensor()};
}
inline const nan8_tensor* pointer_to(const std::optional<nan8_tensor>& tensor) {
  return tensor ? &*tensor : nullptr;
}
inline std::optional<nan8_tensor> tensor_of(const std::optional<Input>& view) {
  return view ? std::optional(view->tensor()) : std::nullopt;
}
inline const nan8_scalar* to_c(const Scalar& scalar) { return &scalar; }
inline const nan8_scalar* to_c(const std::optional<Scalar>& scalar) {
  return scalar ? &*scalar : nullptr;
}
inline Temporary<nan8_cast_options> to_c(CastOptions options) {
  return {{sizeof(nan8_cast_options), nan8_overflow(options.overflow)}};
}
inline const nan8_block* to_c(const Block& block) {
  return block.extents ? &*block.extents : nullptr;
}
inline Temporary<nan8_quantize_options> to_c(const QuantizeOptions& options) {
  return {{sizeof(nan8_quantize_options), nan8_overflow(options.overflow),
           nan8_scale_rule(options.scale_rule), options.divide ? 1 : 0, to_c(options.bound),
           to_c(options.amax_limit), to_c(options.min_scale)}};
}
inline Temporary<nan8_min_max_options> to_c(MinMaxOptions options) {
  return {{sizeof(nan8_min_max_options), nan8_nan_policy(options.nan)}};
}
inline Temporary<nan8_segment_options> to_c(const SegmentOptions& options) {
  return {{sizeof(nan8_segment_options), nan8_nan_policy(options.nan), to_c(options.empty),
           options.bad_offsets, options.absolute ? 1 : 0}};
}
inline Temporary<nan8_describe_options> to_c(const DescribeOptions& options) {
  return {{sizeof(nan8_describe_options), nan8_dtype(options.dtype),
           nan8_dtype(options.scale_dtype), options.keep_axes ? 1 : 0, to_c(options.block),
           options.axes ? options.axes->data() : nullptr, options.axes ? options.axes->rank() : 0}};
}
template <class T>
  requires std::is_scalar_v<T>
T to_c(T plain) {
  return plain;
}

inline const Context* to_c(const Context& context) { return &context; }

template <class Function, class... Arguments>
void call(Function function, const Arguments&... arguments) {
  const nan8_status status = function(to_c(arguments)...);
  if (status != NAN8_OK) throw Error(status, nan8_last_error());
}

}  // namespace detail

inline bool available(const Context& on) { return nan8_check_context(&on) == NAN8_OK; }

inline size_t workspace_size(const Context& on, const Input& x, int64_t segments = 0) {
  size_t size = 0;
  detail::call(nan8_workspace_size, on, x, segments, &size);
  return size;
}

/// The types and shapes of a call's results. The inputs' data may be null.
inline std::vector<nan8_result> describe(nan8_operation operation,
                                         const std::vector<std::optional<Input>>& inputs,
                                         const DescribeOptions& options = {}) {
  std::vector<std::optional<nan8_tensor>> tensors(inputs.size());
  std::vector<const nan8_tensor*> pointers(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors[i] = detail::tensor_of(inputs[i]);
    pointers[i] = detail::pointer_to(tensors[i]);
  }
  std::array<nan8_result, 2> results{};
  int32_t count = 0;
  detail::call(nan8_describe, operation, pointers.data(), int32_t(pointers.size()), options,
               results.data(), &count);
  return {results.begin(), results.begin() + count};
}

inline void cast(const Context& on, const Input& x, const Output& out, CastOptions options = {}) {
  detail::call(nan8_cast, on, x, out, options);
}

inline Dims scale_shape(const Dims& shape, const Block& block) {
  int32_t rank = 0;
  std::array<int64_t, NAN8_MAX_RANK> extents{};
  detail::call(nan8_scale_shape, Input(nullptr, DType::float32, shape), block, &rank,
               extents.data());
  return std::span<const int64_t>(extents).first(rank);
}
inline void quantize(const Context& on, const Input& x, const Block& block, const Output& q,
                     const Output& scale, const QuantizeOptions& options = {}) {
  detail::call(nan8_quantize, on, x, block, q, scale, options);
}
inline void quantize_static(const Context& on, const Input& x, const Input& scale,
                            const Block& block, const Output& q,
                            const QuantizeOptions& options = {}) {
  detail::call(nan8_quantize_static, on, x, scale, block, q, options);
}
inline void dequantize(const Context& on, const Input& q, const Input& scale, const Block& block,
                       const Output& out) {
  detail::call(nan8_dequantize, on, q, scale, block, out);
}
inline void to_fnuz(const Context& on, const Input& q, const Input& scale, const Output& out,
                    const Output& out_scale) {
  detail::call(nan8_to_fnuz, on, q, scale, out, out_scale);
}

inline void maximum(const Context& on, const Input& a, const Input& b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_maximum, on, a, b, out, options);
}
inline void maximum(const Context& on, const Input& a, Scalar b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_maximum_scalar, on, a, b, out, options);
}
inline void minimum(const Context& on, const Input& a, const Input& b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_minimum, on, a, b, out, options);
}
inline void minimum(const Context& on, const Input& a, Scalar b, const Output& out,
                    MinMaxOptions options = {}) {
  detail::call(nan8_minimum_scalar, on, a, b, out, options);
}
inline void clamp(const Context& on, const Input& x, std::optional<Scalar> lo,
                  std::optional<Scalar> hi, const Output& out, MinMaxOptions options = {}) {
  detail::call(nan8_clamp, on, x, lo, hi, out, options);
}
inline void clamp_arrays(const Context& on, const Input& x, const std::optional<Input>& lo,
                         const std::optional<Input>& hi, const Output& out,
                         MinMaxOptions options = {}) {
  detail::call(nan8_clamp_arrays, on, x, detail::pointer_to(detail::tensor_of(lo)),
               detail::pointer_to(detail::tensor_of(hi)), out, options);
}

inline void isnan(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isnan, on, x, out);
}
inline void isinf(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isinf, on, x, out);
}
inline void isfinite(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_isfinite, on, x, out);
}
inline void scan_nonfinite(const Context& on, const Input& x, const Output& out) {
  detail::call(nan8_scan_nonfinite, on, x, out);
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

}  // namespace nan8
