#include "host/api/checks/reduce.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/options.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/api/checks/segments.hpp"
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

/// The stride of `output` along an axis of `x`, if it has all of `x`'s axes, and else along its own
/// axis `if_dropped`.
int64_t stride_along(const OptionalTensor& output, const Tensor& x, int axis, int if_dropped = 0) {
  if (!output) return 0;
  return output->strides[output->rank() == x.rank() ? axis : if_dropped];
}

size_t gpu_workspace_size([[maybe_unused]] int64_t elements, [[maybe_unused]] int64_t results) {
  if constexpr (has_gpu_backend) return gpu_backend::workspace_size(elements + results);
  return 0;
}

}  // namespace

ReduceCall::ReduceCall(rules::Extreme extreme, Wanted wanted, const nan8_context* context,
                       const nan8_tensor* x, const nan8_tensor* values, const nan8_tensor* indices)
    : context_(read_context(context)), x_("x", x), outputs_(wanted, x_, values, indices) {
  outputs_.describe_in(job_);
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
  job_.order.nan = read_nan_policy(read_options("options", options).nan);
  const ReducedAxes reduced(x_, list);
  check_reduced_shape(outputs_.values, x_, reduced);
  check_reduced_shape(outputs_.indices, x_, reduced);
  outputs_.check_index_range(reduced.length());
  arrange_axes(reduced);
  run(nullptr, nullptr);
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
               {x_.strides[i], stride_along(outputs_.values, x_, i, kept_rank),
                stride_along(outputs_.indices, x_, i, kept_rank)}});
  }
  // Only an index depends on the order in which the elements are met.
  if (!outputs_.indices) job_.line.sort_by(ReduceJob::in_x);
  job_.line.merge();
  // An outermost axis that is broadcast only repeats what has come before, and so can't win.
  if (x_.size > 0 && job_.line.rank > 0 &&
      job_.line.axis[job_.line.rank - 1].stride[ReduceJob::in_x] == 0)
    job_.line.axis[--job_.line.rank] = {1, {}};
  const int64_t length = job_.line.size();

  // The kernels for features take a segment's positions to be one stride apart.
  const int64_t line_stride =
      job_.line.rank == 1 ? std::abs(job_.line.axis[0].stride[ReduceJob::in_x]) : 0;
  kept.sort_by(ReduceJob::in_x);
  for (const Axis& other : std::span(kept.axis, kept.rank)) {
    const int64_t stride = std::abs(other.stride[ReduceJob::in_x]);
    if (length == 1 || (stride != 0 && stride < line_stride)) {
      job_.features.push(other);
    } else {
      job_.results.push(other);
      job_.line.push({other.extent, {other.stride[ReduceJob::in_x]}});
    }
  }
  job_.line.merge();
  job_.results.merge();
  job_.features.merge();
  job_.segments = {.count = job_.results.size(), .positions = job_.line.size(), .length = length};
}

void ReduceCall::over_segments(const nan8_tensor* given_offsets,
                               const nan8_segment_options* options) {
  const nan8_segment_options chosen = read_options("options", options);
  job_.order.nan = read_nan_policy(chosen.nan);
  job_.absolute = chosen.absolute != 0;
  job_.bad_offsets = chosen.bad_offsets;
  job_.empty = chosen.empty != nullptr ? read_scalar("options->empty", chosen.empty, x_.format)
                                       : job_.order.identity();

  const Tensor offsets("offsets", given_offsets);
  const ResultShape result = segmented_shape(x_, offsets);
  outputs_.check_shape(result.shape());
  outputs_.check_apart_from(offsets);
  OptionalTensor rows;
  if (chosen.rows != nullptr) {
    check_rows(x_, rows.emplace("options->rows", chosen.rows));
    outputs_.check_apart_from(*rows);
    job_.gathered = {index_array(*rows), rows->strides[0], x_.shape[0]};
  }
  const int64_t positions = rows ? rows->size : x_.shape[0];
  outputs_.check_index_range(positions);
  job_.segments = read_segments(context_, offsets, positions);
  if (job_.gathered.rows) check_host_rows(context_, job_.segments, job_.gathered);

  const auto& [values, indices] = outputs_;
  job_.line.push({positions == 0 ? 0 : x_.shape[0], {x_.strides[0]}});
  job_.results.push(
      {job_.segments.count, {0, stride_along(values, x_, 0), stride_along(indices, x_, 0)}});
  for (int i = x_.rank() - 1; i > 0; --i) {
    job_.features.push(
        {x_.shape[i], {x_.strides[i], stride_along(values, x_, i), stride_along(indices, x_, i)}});
  }
  job_.features.sort_by(ReduceJob::in_x);
  job_.features.merge();
  run(&offsets, rows ? &*rows : nullptr);
}

void ReduceCall::run(const Tensor* offsets, const Tensor* rows) const {
  if (job_.segments.count == 0 || job_.features.size() == 0) return;
  if (context_.backend == NAN8_BACKEND_GPU) {
    const int64_t segments = offsets != nullptr ? job_.segments.count : 0;
    const int64_t elements = job_.segments.positions * job_.features.size();
    check_workspace(context_, gpu_workspace_size(elements, segments * job_.features.size()),
                    outputs_, {&x_, offsets, rows});
  }
  nan8::run(context_, job_);
}

void check_rows(const TensorType& x, const TensorType& rows) {
  check_index_type(rows);
  if (rows.rank() != 1) {
    refuse(NAN8_BAD_VALUE, rows.name, " has shape ", rows.shape, ", but should have one axis");
  }
  if (x.shape[0] == 0 && rows.shape[0] > 0) {
    refuse(NAN8_BAD_VALUE, rows.name, " has shape ", rows.shape, ", but x has no rows");
  }
  if (elements_in_rows(x, rows.size) > max_elements) {
    refuse(NAN8_BAD_VALUE, rows.name, " has shape ", rows.shape, " and x has shape ", x.shape,
           ", which gathers more than 2^56 elements");
  }
}

size_t workspace_size(const nan8_context& context, const TensorType& x, int64_t segments) {
  if (context.backend != NAN8_BACKEND_GPU) return 0;
  return gpu_workspace_size(x.size, elements_in_rows(x, segments));
}

}  // namespace nan8
