#include "host/api/checks/topk.hpp"

#include <algorithm>

#include "host/api/checks/options.hpp"
#include "host/api/checks/segments.hpp"
#include "host/plan/backends.hpp"

namespace nan8 {

// clang-format off
template <> inline constexpr size_t first_size<nan8_topk_options> = 32;
template <> inline constexpr size_t first_size<nan8_segment_topk_options> = 32;
// clang-format on

namespace {

constexpr int64_t unknown = NAN8_UNKNOWN_EXTENT;

void check_k(int64_t k) {
  if (k < 0 || k > most_winners)
    refuse(NAN8_BAD_VALUE, "k is ", k, ", outside 0 to ", most_winners);
}

/// Which of a bound's axes lines up with axis `i` of `x`; a negative number if none does. Shapes
/// line up at their ends, and a bound of lower rank than `x` has left out the axis of the top-k.
int bound_axis(const TensorType& bound, const TensorType& x, int axis, int i) {
  const int missing = x.rank() - bound.rank();
  if (missing == 0) return i;
  return i == axis ? -1 : i - missing + (i < axis ? 1 : 0);
}

void check_bound(const TensorType& bound, const TensorType& x, int axis) {
  check_index_type(bound);
  bool fits = bound.rank() <= x.rank();
  ResultShape one_for_each_row;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis) one_for_each_row.push_from(x, 0, i);
    const int own = fits ? bound_axis(bound, x, axis, i) : -1;
    if (own < 0 || bound.shape[own] == 1 || bound.shape[own] == unknown) continue;
    fits = i != axis && (bound.shape[own] == x.shape[i] || x.shape[i] == unknown);
  }
  if (!fits) {
    refuse(NAN8_BAD_VALUE, bound.name, " has shape ", bound.shape, ", which doesn't broadcast to ",
           one_for_each_row.shape(), ", one value for each row");
  }
}

int64_t bound_stride(const Tensor* bound, const Tensor& x, int axis, int i) {
  const int own = bound != nullptr ? bound_axis(*bound, x, axis, i) : -1;
  return own < 0 || bound->shape[own] == 1 ? 0 : bound->strides[own];
}

size_t workspace_for_rows(const nan8_context& context, int64_t rows,
                          [[maybe_unused]] int64_t length, int64_t k) {
  check_k(k);
  if (context.backend != NAN8_BACKEND_GPU || rows == 0 || k == 0) return 0;
  if (rows > max_elements / k) {
    refuse(NAN8_BAD_VALUE, "k is ", k, ", which makes more than 2^56 results");
  }
  if constexpr (has_gpu_backend) return gpu_backend::topk_workspace_size(rows, length, k);
  return 0;
}

}  // namespace

int read_topk_axis(const TensorType& x, int64_t axis) {
  if (axis == NAN8_ALL_AXES) refuse(NAN8_BAD_VALUE, "axis is all axes, but top-k runs along one");
  if (axis < -x.rank() || axis >= x.rank()) {
    refuse(NAN8_BAD_VALUE, "axis is ", axis, ", but ", x.name, " has shape ", x.shape);
  }
  return int(axis < 0 ? axis + x.rank() : axis);
}

ResultShape topk_shape(const TensorType& x, int64_t k, int axis, const TensorType* begin,
                       const TensorType* end) {
  check_k(k);
  if (begin != nullptr) check_bound(*begin, x, axis);
  if (end != nullptr) check_bound(*end, x, axis);
  if (begin == nullptr && end == nullptr && x.shape[axis] != unknown && k > x.shape[axis]) {
    refuse(NAN8_BAD_VALUE, "k is ", k, ", but axis ", axis, " of ", x.name, " has only ",
           x.shape[axis], " elements");
  }
  ResultShape result;
  for (int i = 0; i < x.rank(); ++i) {
    if (i == axis) {
      result.push_constant(k);
    } else {
      result.push_from(x, 0, i);
    }
  }
  return result;
}

ResultShape segment_topk_shape(const TensorType& x, const TensorType& offsets, int64_t k) {
  check_k(k);
  ResultShape result = segmented_shape(x, offsets);
  if (x.rank() == max_rank) {
    refuse(NAN8_BAD_VALUE, x.name, " has rank ", max_rank, ", which leaves no axis for k");
  }
  result.rank = 1;
  result.push_constant(k);
  for (int i = 1; i < x.rank(); ++i) result.push_from(x, 0, i);
  return result;
}

TopKCall::TopKCall(const nan8_context* context, const nan8_tensor* x, int64_t k,
                   const nan8_tensor* values, const nan8_tensor* indices)
    : context_(read_context(context)), x_("x", x), outputs_(Wanted::indices, x_, values, indices) {
  outputs_.describe_in(job_);
  job_.x = x_.data;
  job_.k = k;
}

template <class Options>
void TopKCall::choose_order(const Options& options) {
  const bool is_max = options.smallest == 0;
  job_.order = {x_.format, is_max ? rules::Extreme::max : rules::Extreme::min,
                read_nan_policy(options.nan), rules::Zeros::equal};
  job_.padding = is_max ? x_.format.lowest() : x_.format.highest();
  job_.by_index = read_enum("options->order", options.order,
                            nan8_topk_order{NAN8_ORDER_BY_INDEX}) == NAN8_ORDER_BY_INDEX;
}

Offsets TopKCall::strides(int x_axis, int output_axis) const {
  const auto& [values, indices] = outputs_;
  return {x_.strides[x_axis], values ? values->strides[output_axis] : 0,
          indices ? indices->strides[output_axis] : 0};
}

void TopKCall::over_axis(int64_t given_axis, const nan8_topk_options* options) {
  const nan8_topk_options chosen = read_options("options", options);
  choose_order(chosen);
  std::optional<Tensor> bounds[2];
  const auto read_bound = [&](TopKJob::Bound which, const char* name, const nan8_tensor* given) {
    if (given == nullptr) return static_cast<Tensor*>(nullptr);
    Tensor& bound = bounds[which].emplace(name, given);
    outputs_.check_apart_from(bound);
    return &bound;
  };
  const Tensor* begin = read_bound(TopKJob::in_begin, "options->begin", chosen.begin);
  const Tensor* end = read_bound(TopKJob::in_end, "options->end", chosen.end);
  const int axis = read_topk_axis(x_, given_axis);
  outputs_.check_shape(topk_shape(x_, job_.k, axis, begin, end).shape());
  outputs_.check_index_range(x_.shape[axis]);

  job_.length = x_.shape[axis];
  job_.along = strides(axis, axis);
  if (begin != nullptr) job_.begin = index_array(*begin);
  if (end != nullptr) job_.end = index_array(*end);
  for (int i = x_.rank() - 1; i >= 0; --i) {
    if (i == axis) continue;
    job_.rows.push({x_.shape[i], strides(i, i)});
    job_.bounds.push(
        {x_.shape[i], {bound_stride(begin, x_, axis, i), bound_stride(end, x_, axis, i)}});
  }
  run(begin, end);
}

void TopKCall::over_segments(const nan8_tensor* given_offsets,
                             const nan8_segment_topk_options* options) {
  const nan8_segment_topk_options chosen = read_options("options", options);
  choose_order(chosen);
  const Tensor offsets("offsets", given_offsets);
  outputs_.check_shape(segment_topk_shape(x_, offsets, job_.k).shape());
  outputs_.check_apart_from(offsets);
  outputs_.check_index_range(x_.shape[0]);
  job_.segments = read_segments(context_, offsets, x_.shape[0]).count;
  if (job_.segments == 0) return;

  job_.length = x_.shape[0];
  job_.along = strides(0, 1);
  job_.relative = chosen.absolute == 0;
  job_.bad_offsets = chosen.bad_offsets;
  const int64_t next_offset = offsets.strides[0];
  job_.begin = job_.end = index_array(offsets);
  job_.end.data = static_cast<const char*>(offsets.data) + next_offset * job_.end.bytes;
  for (int i = x_.rank() - 1; i > 0; --i) {
    job_.rows.push({x_.shape[i], strides(i, i + 1)});
    job_.bounds.push({x_.shape[i], {}});
  }
  Offsets next_segment = strides(0, 0);
  next_segment[TopKJob::in_x] = 0;
  job_.rows.push({job_.segments, next_segment});
  job_.bounds.push({job_.segments, {next_offset, next_offset}});
  run(&offsets, nullptr);
}

void TopKCall::run(const Tensor* one, const Tensor* another) {
  const int64_t rows = job_.rows.size();
  if (rows == 0 || job_.k == 0) return;
  job_.rows.merge();
  job_.bounds.merge();
  check_workspace(context_, workspace_for_rows(context_, rows, job_.length, job_.k), outputs_,
                  {&x_, one, another});
  nan8::run(context_, job_);
}

size_t topk_workspace_size(const nan8_context& context, const TensorType& x, int64_t k, int axis) {
  int64_t rows = 1;
  for (int i = 0; i < x.rank(); ++i) rows *= i == axis ? 1 : x.shape[i];
  return workspace_for_rows(context, rows, x.shape[axis], k);
}

size_t segment_topk_workspace_size(const nan8_context& context, const TensorType& x,
                                   int64_t segments, int64_t k) {
  const int64_t length = x.shape[read_topk_axis(x, 0)];
  return workspace_for_rows(context, elements_in_rows(x, segments), length, k);
}

}  // namespace nan8
