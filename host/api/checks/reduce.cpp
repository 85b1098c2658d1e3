#include "host/api/checks/reduce.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "host/api/checks/options.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/backends.hpp"

namespace nan8 {
namespace {

using OptionalTensor = std::optional<Tensor>;

/// An output has `x`'s shape with the axes in [first, last) left out, or kept with extent 1.
void check_reduced_shape(const OptionalTensor& output, const Tensor& x, int first, int last) {
  if (!output) return;
  std::array<int64_t, max_rank> kept;
  std::array<int64_t, max_rank> dropped;
  size_t dropped_rank = 0;
  for (int i = 0; i < x.rank(); ++i) {
    const bool is_reduced = first <= i && i < last;
    kept[i] = is_reduced ? 1 : x.shape[i];
    if (!is_reduced) dropped[dropped_rank++] = x.shape[i];
  }
  const Shape with_axis{{kept.data(), x.shape.size()}};
  const Shape without_axis{{dropped.data(), dropped_rank}};
  if (!std::ranges::equal(output->shape, without_axis) &&
      !std::ranges::equal(output->shape, with_axis)) {
    refuse(NAN8_BAD_VALUE, output->name, " has shape ", output->shape, ", but should have ",
           without_axis, " or ", with_axis);
  }
}

void check_segmented_shape(const OptionalTensor& output, const Tensor& x, int64_t segments) {
  std::array<int64_t, max_rank> extents;
  std::ranges::copy(x.shape, extents.begin());
  extents[0] = segments;
  const Shape expected{{extents.data(), x.shape.size()}};
  if (output && !std::ranges::equal(output->shape, expected)) {
    refuse(NAN8_BAD_VALUE, output->name, " has shape ", output->shape, ", but should have ",
           expected);
  }
}

/// The stride of `output` along `x`'s axis `axis`, when it may lack the axis `reduced`.
int64_t stride_along(const OptionalTensor& output, const Tensor& x, int axis, int reduced) {
  if (!output) return 0;
  return output->strides[axis > reduced && output->rank() < x.rank() ? axis - 1 : axis];
}

void check_host_offsets(const nan8_context& context, const Segments& segments) {
  if (cpu_backend::are_offsets_valid(context, segments)) return;
  for (int64_t i = 0; i <= segments.count; ++i) {
    const int64_t offset = segments.offset(i);
    if (offset < 0 || offset > segments.positions) {
      refuse(NAN8_BAD_VALUE, "offsets[", i, "] is ", offset, ", outside 0 to ", segments.positions);
    }
    if (i > 0 && offset < segments.offset(i - 1)) {
      refuse(NAN8_BAD_VALUE, "offsets[", i, "] is ", offset, ", below offsets[", i - 1,
             "] = ", segments.offset(i - 1));
    }
  }
}

}  // namespace

ReduceCall::ReduceCall(rules::Extreme extreme, Wanted wanted, const nan8_context* context,
                       const nan8_tensor* x, const nan8_tensor* values, const nan8_tensor* indices)
    : context_(read_context(context)), x_("x", x) {
  if (wanted == Wanted::indices) {
    const Tensor& output = indices_.emplace(Tensor::output("indices", indices));
    check_types(NAN8_OPERATION_ARG_MIN_MAX, x_, output);
    check_disjoint(output, x_);
    job_.indices = output.data;
    job_.index_bytes = output.format.bytes();
  }
  if (wanted == Wanted::values_alone || values != nullptr) {
    const Tensor& output = values_.emplace(Tensor::output("values", values));
    check_types(NAN8_OPERATION_FOLD_MIN_MAX, x_, output);
    check_disjoint(output, x_);
    if (indices_) check_disjoint(output, *indices_);
    job_.values = output.data;
  }
  job_.order = {x_.format, extreme, NanPolicy::propagate,
                wanted == Wanted::indices ? rules::Zeros::equal : rules::Zeros::ordered};
  job_.x = x_.data;
  job_.x_limit = x_.highest + 1;
}

void ReduceCall::over_axis(int32_t axis, const nan8_min_max_options* options) {
  set_nan_policy(read_options("options", options).nan);
  const int rank = x_.rank();
  const bool whole = axis == NAN8_ALL_AXES;
  if (!whole && (axis < -rank || axis >= rank)) {
    refuse(NAN8_BAD_VALUE, "axis is ", axis, ", but x has shape ", x_.shape);
  }
  const int first = whole ? 0 : axis + (axis < 0 ? rank : 0);
  const int last = whole ? rank : first + 1;
  check_reduced_shape(values_, x_, first, last);
  check_reduced_shape(indices_, x_, first, last);

  Axes kept;
  for (int i = rank - 1; i >= 0; --i) {
    if (first <= i && i < last) {
      job_.line.push({x_.shape[i], {x_.strides[i]}});
    } else {
      kept.push({x_.shape[i],
                 {x_.strides[i], stride_along(values_, x_, i, first),
                  stride_along(indices_, x_, i, first)}});
    }
  }
  const int64_t length = job_.line.size();
  if (length == 0) refuse(NAN8_BAD_VALUE, "x has shape ", x_.shape, ": there is nothing to reduce");
  check_index_range(length);

  // Axes that are faster in memory than the reduced one are features. The others repeat the line.
  const int64_t step = std::abs(job_.line.axis[0].stride[ReduceJob::in_x]);
  kept.sort_by(ReduceJob::in_x);
  for (const Axis& other : std::span(kept.axis, kept.rank)) {
    const int64_t other_step = std::abs(other.stride[ReduceJob::in_x]);
    if (length == 1 || (other_step != 0 && other_step < step)) {
      job_.features.push(other);
    } else {
      job_.slots.push(other);
      job_.line.push({other.extent, {other.stride[ReduceJob::in_x]}});
    }
  }
  job_.line.merge();
  job_.slots.merge();
  job_.features.merge();
  job_.segments = {.count = job_.slots.size(), .positions = job_.line.size(), .length = length};
  run(0);
}

void ReduceCall::over_segments(const nan8_tensor* given_offsets,
                               const nan8_segment_options* options) {
  const nan8_segment_options chosen = read_options("options", options);
  set_nan_policy(chosen.nan);
  job_.absolute = chosen.absolute != 0;
  job_.bad_offsets = chosen.bad_offsets;
  job_.empty = chosen.empty != nullptr ? read_scalar("options->empty", chosen.empty, x_.format)
                                       : job_.order.identity();

  const Tensor offsets("offsets", given_offsets);
  if (offsets.dtype != DType::int32 && offsets.dtype != DType::int64) {
    refuse(NAN8_BAD_TYPE, "offsets is ", offsets.format.name, ", but should be int32 or int64");
  }
  if (offsets.rank() != 1 || offsets.size == 0) {
    refuse(NAN8_BAD_VALUE, "offsets has shape ", offsets.shape, ", but should have [segments + 1]");
  }
  if (x_.rank() == 0) refuse(NAN8_BAD_VALUE, "x has shape [], and so no axis to segment");
  const int64_t count = offsets.size - 1;
  check_segmented_shape(values_, x_, count);
  check_segmented_shape(indices_, x_, count);
  if (values_) check_disjoint(*values_, offsets);
  if (indices_) check_disjoint(*indices_, offsets);
  check_index_range(x_.shape[0]);

  job_.segments = {.count = count,
                   .positions = x_.shape[0],
                   .offsets = offsets.data,
                   .offset_stride = offsets.strides[0],
                   .offset_bytes = offsets.format.bytes()};
  if (context_.backend == NAN8_BACKEND_CPU) check_host_offsets(context_, job_.segments);

  job_.line.push({x_.shape[0], {x_.strides[0]}});
  job_.slots.push({count, {0, stride_along(values_, x_, 0, 0), stride_along(indices_, x_, 0, 0)}});
  for (int i = x_.rank() - 1; i > 0; --i) {
    job_.features.push(
        {x_.shape[i],
         {x_.strides[i], stride_along(values_, x_, i, 0), stride_along(indices_, x_, i, 0)}});
  }
  job_.features.sort_by(ReduceJob::in_x);
  job_.features.merge();
  run(count);
}

void ReduceCall::set_nan_policy(nan8_nan_policy nan) {
  job_.order.nan = read_enum("options->nan", nan, NanPolicy::assume_none);
  if (job_.order.nan == NanPolicy::assume_none) {
    refuse(NAN8_BAD_VALUE, "options->nan is assume_none, which only element-wise calls take");
  }
}

void ReduceCall::check_index_range(int64_t length) const {
  if (job_.index_bytes == 4 && length - 1 > std::numeric_limits<int32_t>::max()) {
    refuse(NAN8_BAD_VALUE, "indices is int32, which can't count ", length, " elements");
  }
}

void ReduceCall::run(int64_t ragged_segments) const {
  if (job_.segments.count == 0 || job_.features.size() == 0) return;
  if (const size_t needed = workspace_size(context_, x_, ragged_segments); needed > 0) {
    const size_t given = context_.workspace != nullptr ? context_.workspace_size : 0;
    if (given < needed) {
      refuse(NAN8_BAD_VALUE, "context->workspace has ", given, " bytes, but the call needs ",
             needed);
    }
    if (reinterpret_cast<uintptr_t>(context_.workspace) % 16 != 0) {
      refuse(NAN8_BAD_VALUE, "context->workspace is at ", context_.workspace,
             ", which is not aligned to 16 bytes");
    }
  }
  nan8::run(context_, job_);
}

size_t workspace_size(const nan8_context& context, const TensorType& x, int64_t segments) {
  if constexpr (has_gpu_backend) {
    if (context.backend == NAN8_BACKEND_GPU) {
      int64_t outputs = segments;
      for (int i = 1; i < x.rank(); ++i) {
        if (__builtin_mul_overflow(outputs, x.shape[i], &outputs)) outputs = max_elements;
      }
      return gpu_backend::workspace_size(x.size + std::min(outputs, max_elements));
    }
  }
  return 0;
}

}  // namespace nan8
