/// argmax and max, over an axis or over segments.
#include "python/src/operations/families.hpp"
#include "python/src/operations/parameters.hpp"

namespace nan8::binding {
namespace {

using Nan = Choice<"nan", "propagate", "ignore">;
using Axes = Pointed<"axis", Kind::axes, Shape, false>;

struct Axis : Pointed<"axis", Kind::axis, int64_t, true> {
  using Pointed::Pointed;

  int count() const { return value ? 1 : 0; }

  /// For after nan8_describe has found it in range.
  int32_t narrowed() const { return value ? int32_t(*value) : NAN8_ALL_AXES; }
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

/// Reserves the workspace too, since the word for bad offsets is part of it.
nan8_segment_options segment_options(Call& call, const nan8_tensor* x, const nan8_tensor* offsets,
                                     nan8_nan_policy nan, const nan8_scalar* empty, bool checks) {
  call.reserve_workspace(nan8_workspace_size, x, offsets->shape[0] - 1);
  const auto complaint = [&] {
    return "offsets must not decrease, and must lie in [0, " + std::to_string(x->shape[0]) + "]";
  };
  return {.size = sizeof(nan8_segment_options),
          .nan = nan,
          .empty = empty,
          .bad_offsets = checks ? call.watch(complaint) : nullptr};
}

template <auto Function>
void search_segments(Call& call, Array<"x"> x, Array<"offsets"> offsets, Nan nan,
                     Flag<"absolute"> absolute, OptionalNumber<"empty"> empty,
                     Type<"index_dtype"> index_dtype, Flag<"check"> checks) {
  const auto* out =
      call.prepare(NAN8_OPERATION_SEGMENT_ARG_MIN_MAX, {x, offsets}, {.dtype = index_dtype});
  nan8_segment_options options = segment_options(call, x, offsets, nan, empty, checks);
  options.absolute = absolute;
  call.run(Function, x, offsets, &out[0], &out[1], &options);
}

template <auto Function>
void fold_segments(Call& call, Array<"x"> x, Array<"offsets"> offsets, Nan nan,
                   OptionalNumber<"empty"> empty, Flag<"check"> checks) {
  const auto* values = call.prepare(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {x, offsets}, {});
  const nan8_segment_options options = segment_options(call, x, offsets, nan, empty, checks);
  call.run(Function, x, offsets, values, &options);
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
};

}  // namespace

std::span<const Operation> reduce_operations() { return all; }

}  // namespace nan8::binding
