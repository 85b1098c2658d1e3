/// argmax, max and top-k, over an axis or over segments.
#include "python/src/operations/families.hpp"
#include "python/src/operations/parameters.hpp"

namespace nan8::binding {
namespace {

using Nan = Choice<"nan", "propagate", "ignore">;
using Order = Choice<"order", "value", "index">;
using Rows = Added<OptionalArray<"rows">>;
using Axes = Pointed<"axis", Kind::axes, Shape, false>;

struct Axis : Pointed<"axis", Kind::axis, int64_t, true> {
  using Pointed::Pointed;

  int count() const { return value != nullptr ? 1 : 0; }

  /// For after nan8_describe has found it in range.
  int32_t narrowed() const { return value != nullptr ? int32_t(*value) : NAN8_ALL_AXES; }
};

template <auto Function, bool GivesValues>
void search(Call& call, Array<"x"> x, Axis axis, Nan nan, Flag<"keepdims"> keepdims,
            Type<"index_dtype"> index_dtype) {
  const nan8_min_max_options options{.size = sizeof(options), .nan = nan};
  const auto* out = call.prepare(
      NAN8_OPERATION_ARG_MIN_MAX, {x},
      {.dtype = index_dtype, .keep_axes = keepdims, .axes = axis, .axis_count = axis.count()});
  call.reserve_workspace(nan8_workspace_size, x, 0);
  call.run(Function, x, axis.narrowed(), GivesValues ? out : nullptr, GivesValues ? &out[1] : out,
           &options);
}

template <auto Function>
void fold(Call& call, Array<"x"> x, Axis axis, Nan nan, Flag<"keepdims"> keepdims) {
  const nan8_min_max_options options{.size = sizeof(options), .nan = nan};
  const auto* values =
      call.prepare(NAN8_OPERATION_FOLD_MIN_MAX, {x},
                   {.keep_axes = keepdims, .axes = axis, .axis_count = axis.count()});
  call.reserve_workspace(nan8_workspace_size, x, 0);
  call.run(Function, x, axis.narrowed(), values, &options);
}

template <auto Function>
void fold_axes(Call& call, Array<"x"> x, Axes axes, Nan nan, Flag<"keepdims"> keepdims) {
  const nan8_min_max_options options{.size = sizeof(options), .nan = nan};
  const auto count = int32_t(axes->size());
  const int64_t unused = 0;
  const int64_t* list = count > 0 ? axes->data() : &unused;  // null would mean all axes
  const auto* values = call.prepare(NAN8_OPERATION_FOLD_MIN_MAX, {x},
                                    {.keep_axes = keepdims, .axes = list, .axis_count = count});
  call.reserve_workspace(nan8_workspace_size, x, 0);
  call.run(Function, x, list, count, values, &options);
}

/// After the workspace is reserved: the word that bad offsets or rows set, if `checks`.
int32_t* watch_offsets(Call& call, bool checks, const nan8_tensor* x, const nan8_tensor* rows) {
  if (!checks) return nullptr;
  return call.watch([&] {
    std::string offsets = "offsets must not decrease, and must lie in [0, " +
                          std::to_string((rows != nullptr ? rows : x)->shape[0]) + "]";
    if (rows == nullptr) return offsets;
    return offsets + "; rows must lie in [0, " + std::to_string(x->shape[0]) + ")";
  });
}

/// The workspace is that of x[rows].
void reserve_for_segments(Call& call, const nan8_tensor* x, const nan8_tensor* offsets,
                          const nan8_tensor* rows) {
  Extents extents{};
  std::copy_n(x->shape, x->rank, extents.begin());
  if (rows != nullptr) extents[0] = rows->shape[0];
  const nan8_tensor gathered{nullptr, x->dtype, x->rank, extents.data(), nullptr};
  call.reserve_workspace(nan8_workspace_size, &gathered, offsets->shape[0] - 1);
}

template <auto Function>
void search_segments(Call& call, Array<"x"> x, Array<"offsets"> offsets, Nan nan,
                     Flag<"absolute"> absolute, OptionalNumber<"empty"> empty,
                     Type<"index_dtype"> index_dtype, Flag<"check"> checks, Rows rows) {
  const auto* out =
      call.prepare(NAN8_OPERATION_SEGMENT_ARG_MIN_MAX, {x, offsets, rows}, {.dtype = index_dtype});
  reserve_for_segments(call, x, offsets, rows);
  const nan8_segment_options options{.size = sizeof(options),
                                     .nan = nan,
                                     .empty = empty,
                                     .bad_offsets = watch_offsets(call, checks, x, rows),
                                     .absolute = absolute,
                                     .rows = rows};
  call.run(Function, x, offsets, &out[0], &out[1], &options);
}

template <auto Function>
void fold_segments(Call& call, Array<"x"> x, Array<"offsets"> offsets, Nan nan,
                   OptionalNumber<"empty"> empty, Flag<"check"> checks, Rows rows) {
  const auto* values = call.prepare(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {x, offsets, rows}, {});
  reserve_for_segments(call, x, offsets, rows);
  const nan8_segment_options options{.size = sizeof(options),
                                     .nan = nan,
                                     .empty = empty,
                                     .bad_offsets = watch_offsets(call, checks, x, rows),
                                     .rows = rows};
  call.run(Function, x, offsets, values, &options);
}

void topk(Call& call, Array<"x"> x, Integer<"k"> k, Integer<"axis"> axis, Flag<"largest"> largest,
          Nan nan, Order order, OptionalArray<"begin"> begin, OptionalArray<"end"> end,
          Type<"index_dtype"> index_dtype) {
  const nan8_topk_options options{.size = sizeof(options),
                                  .nan = nan,
                                  .smallest = largest ? 0 : 1,
                                  .order = order,
                                  .begin = begin,
                                  .end = end};
  const auto* out =
      call.prepare(NAN8_OPERATION_TOPK, {x, begin, end},
                   {.dtype = index_dtype, .axes = &axis.value, .axis_count = 1, .k = k});
  call.reserve_workspace(nan8_topk_workspace_size, x, k, int32_t(axis.value));
  call.run(nan8_topk, x, k, int32_t(axis.value), &out[0], &out[1], &options);
}

void segment_topk(Call& call, Array<"x"> x, Array<"offsets"> offsets, Integer<"k"> k,
                  Flag<"largest"> largest, Nan nan, Order order, Flag<"absolute"> absolute,
                  Type<"index_dtype"> index_dtype, Flag<"check"> checks) {
  const auto* out =
      call.prepare(NAN8_OPERATION_SEGMENT_TOPK, {x, offsets}, {.dtype = index_dtype, .k = k});
  call.reserve_workspace(nan8_segment_topk_workspace_size, x, offsets->shape[0] - 1, k);
  const nan8_segment_topk_options options{.size = sizeof(options),
                                          .nan = nan,
                                          .smallest = largest ? 0 : 1,
                                          .order = order,
                                          .bad_offsets = watch_offsets(call, checks, x, nullptr),
                                          .absolute = absolute};
  call.run(nan8_segment_topk, x, offsets, k, &out[0], &out[1], &options);
}

constexpr Operation all[] = {
    operation<search<nan8_argmax, false>, "indices">("argmax"),
    operation<search<nan8_argmin, false>, "indices">("argmin"),
    operation<search<nan8_argmax, true>, "values", "indices">("argmax_with_values"),
    operation<search<nan8_argmin, true>, "values", "indices">("argmin_with_values"),
    operation<fold<nan8_amax>, "values">("amax"),
    operation<fold<nan8_amin>, "values">("amin"),
    operation<fold_axes<nan8_amax_axes>, "values">("amax_axes"),
    operation<fold_axes<nan8_amin_axes>, "values">("amin_axes"),
    operation<search_segments<nan8_segment_argmax>, "values", "indices">("segment_argmax"),
    operation<search_segments<nan8_segment_argmin>, "values", "indices">("segment_argmin"),
    operation<fold_segments<nan8_segment_max>, "values">("segment_max"),
    operation<fold_segments<nan8_segment_min>, "values">("segment_min"),
    operation<topk, "values", "indices">("topk"),
    operation<segment_topk, "values", "indices">("segment_topk"),
};

}  // namespace

std::span<const Operation> reduce_operations() { return all; }

}  // namespace nan8::binding
