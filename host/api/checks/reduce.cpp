#include "host/api/checks/reduce.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/options.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/backends.hpp"

namespace nan8 {
namespace {

using OptionalTensor = std::optional<Tensor>;

void check_reduced_shape(const OptionalTensor& output, const Tensor& x, const ReducedAxes& axes) {
  if (!output) return;
  const bool keeps_axes = output->rank() == x.rank();
  if (std::ranges::equal(output->shape, reduced_shape(x, axes, keeps_axes).shape())) return;
  refuse(NAN8_BAD_VALUE, output->name, " has shape ", output->shape, ", but should have ",
         reduced_shape(x, axes, false).shape(), " or ", reduced_shape(x, axes, true).shape());
}

void check_segmented_output(const OptionalTensor& output, Shape expected, const Tensor& offsets) {
  if (!output) return;
  if (!std::ranges::equal(output->shape, expected)) {
    refuse(NAN8_BAD_VALUE, output->name, " has shape ", output->shape, ", but should have ",
           expected);
  }
  check_disjoint(*output, offsets);
}

/// The stride of `output` along an axis of `x`, if it has all of `x`'s axes, and else along its own
/// axis `if_dropped`.
int64_t stride_along(const OptionalTensor& output, const Tensor& x, int axis, int if_dropped = 0) {
  if (!output) return 0;
  return output->strides[output->rank() == x.rank() ? axis : if_dropped];
}

/// Names the first bad offset, if the quick pass over them all finds that there is one.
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

void ReduceCall::over_axis(int64_t axis, const nan8_min_max_options* options) {
  if (axis == NAN8_ALL_AXES) return over_axes(std::nullopt, options);
  over_axes(std::span(&axis, 1), options);
}

void ReduceCall::over_axes(std::optional<std::span<const int64_t>> list,
                           const nan8_min_max_options* options) {
  set_nan_policy(read_options("options", options).nan);
  const ReducedAxes reduced(x_, list);
  check_reduced_shape(values_, x_, reduced);
  check_reduced_shape(indices_, x_, reduced);
  if (indices_) check_index_range(indices_->name, indices_->dtype, reduced.length());
  arrange_axes(reduced);
  job_.segments = {
      .count = job_.results.size(), .positions = job_.line.size(), .length = reduced.length()};
  run(nullptr);
}

/// The reduced axes begin the line. A kept axis that is faster in memory than they are gives
/// features, and any other repeats the line, with a segment for each repeat. For axis 1 of a dense
/// [2, 5, 3], the line has 10 positions in 2 segments, and each position has 3 features.
void ReduceCall::arrange_axes(const ReducedAxes& reduced) {
  int kept_rank = 0;
  for (int i = 0; i < x_.rank(); ++i) kept_rank += reduced.contains(i) ? 0 : 1;
  Axes kept;
  for (int i = x_.rank() - 1; i >= 0; --i) {
    if (reduced.contains(i)) {
      job_.line.push({x_.shape[i], {x_.strides[i]}});
      continue;
    }
    --kept_rank;
    kept.push({x_.shape[i],
               {x_.strides[i], stride_along(values_, x_, i, kept_rank),
                stride_along(indices_, x_, i, kept_rank)}});
  }
  // Only an index depends on the order in which the elements are met.
  if (!indices_) job_.line.sort_by(ReduceJob::in_x);
  job_.line.merge();

  // The kernels for features take a segment's positions to be one stride apart.
  const int64_t line_stride =
      job_.line.rank == 1 ? std::abs(job_.line.axis[0].stride[ReduceJob::in_x]) : 0;
  kept.sort_by(ReduceJob::in_x);
  for (const Axis& other : std::span(kept.axis, kept.rank)) {
    const int64_t stride = std::abs(other.stride[ReduceJob::in_x]);
    if (reduced.length() == 1 || (stride != 0 && stride < line_stride)) {
      job_.features.push(other);
    } else {
      job_.results.push(other);
      job_.line.push({other.extent, {other.stride[ReduceJob::in_x]}});
    }
  }
  job_.line.merge();
  job_.results.merge();
  job_.features.merge();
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
  const ResultShape result = segmented_shape(x_, offsets);
  check_segmented_output(values_, result.shape(), offsets);
  check_segmented_output(indices_, result.shape(), offsets);
  if (indices_) check_index_range(indices_->name, indices_->dtype, x_.shape[0]);

  const int64_t count = result.extents[0];
  job_.segments = {.count = count,
                   .positions = x_.shape[0],
                   .offsets = offsets.data,
                   .offset_stride = offsets.strides[0],
                   .offset_bytes = offsets.format.bytes()};
  if (context_.backend == NAN8_BACKEND_CPU) check_host_offsets(context_, job_.segments);

  job_.line.push({x_.shape[0], {x_.strides[0]}});
  job_.results.push({count, {0, stride_along(values_, x_, 0), stride_along(indices_, x_, 0)}});
  for (int i = x_.rank() - 1; i > 0; --i) {
    job_.features.push(
        {x_.shape[i],
         {x_.strides[i], stride_along(values_, x_, i), stride_along(indices_, x_, i)}});
  }
  job_.features.sort_by(ReduceJob::in_x);
  job_.features.merge();
  run(&offsets);
}

void ReduceCall::set_nan_policy(nan8_nan_policy nan) {
  if (nan == NAN8_NAN_ASSUME_NONE) {
    refuse(NAN8_BAD_VALUE, "options->nan is assume_none, which only element-wise calls take");
  }
  job_.order.nan = read_enum("options->nan", nan, NanPolicy::ignore);
}

void ReduceCall::check_workspace(const Tensor* offsets) const {
  const auto needed =
      int64_t(workspace_size(context_, x_, offsets != nullptr ? job_.segments.count : 0));
  if (needed == 0) return;
  const size_t given = context_.workspace != nullptr ? context_.workspace_size : 0;
  if (given < size_t(needed)) {
    refuse(NAN8_BAD_VALUE, "context->workspace has ", given, " bytes, but the call needs ", needed);
  }
  if (reinterpret_cast<uintptr_t>(context_.workspace) % 16 != 0) {
    refuse(NAN8_BAD_VALUE, "context->workspace is at ", context_.workspace,
           ", which is not aligned to 16 bytes");
  }
  const nan8_tensor bytes{context_.workspace, NAN8_UINT8, 1, &needed, nullptr};
  const Tensor workspace = Tensor::output("context->workspace", &bytes);
  for (const Tensor* operand :
       {&x_, offsets, values_ ? &*values_ : nullptr, indices_ ? &*indices_ : nullptr}) {
    if (operand != nullptr) check_disjoint(workspace, *operand);
  }
}

void ReduceCall::run(const Tensor* offsets) const {
  if (job_.segments.count == 0 || job_.features.size() == 0) return;
  check_workspace(offsets);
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
