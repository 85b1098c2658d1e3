/// The one description of each operation. A function's parameter types give its signature, in the
/// module and in `torch.ops.nan8`, and a dry run of its body gives the types and shapes of its
/// results. Saved PyTorch programs depend on these names and on the order of the parameters.
#include "python/src/operations.hpp"

// A field of an option struct that isn't named is zero, which is its default.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace nan8::python {
namespace {

using Overflow = Choice<"overflow", "saturate", "saturate_inf", "nan">;
using ScaleRule = OptionalChoice<"scale_rule", "exact", "pow2_ceil", "pow2_floor", "reciprocal">;
using Nan = Choice<"nan", "propagate", "ignore", "assume_none">;
using ReductionNan = Choice<"nan", "propagate", "ignore">;

constexpr uint32_t describe_size = sizeof(nan8_describe_options);

nan8_min_max_options with_policy(nan8_nan_policy nan) {
  return {.size = sizeof(nan8_min_max_options), .nan = nan};
}

// ---- Element-wise operations --------------------------------------------------------------------

void cast(Call& call, const Out<"out">& out, Array<"x"> x, Type<"dtype"> dtype, Overflow overflow) {
  const nan8_cast_options options{.size = sizeof(options), .overflow = overflow};
  const auto [y] = out.prepare(NAN8_OPERATION_CAST, {.size = describe_size, .dtype = dtype}, {x});
  call.run(nan8_cast, x, y, &options);
}

template <auto Function, class Second>
void pick(Call& call, const Out<"out">& out, Array<"a"> a, Second b, Nan nan) {
  const auto options = with_policy(nan);
  const auto [y] = out.prepare(NAN8_OPERATION_MIN_MAX, {.size = describe_size}, {a});
  call.run(Function, a, b, y, &options);
}

template <auto Function, class Lo, class Hi>
void clamp(Call& call, const Out<"out">& out, Array<"x"> x, Lo lo, Hi hi, Nan nan) {
  const auto options = with_policy(nan);
  const auto [y] = out.prepare(NAN8_OPERATION_CLAMP, {.size = describe_size}, {x});
  call.run(Function, x, lo, hi, y, &options);
}

template <auto Function>
void classify(Call& call, const Out<"out">& out, Array<"x"> x) {
  const auto [mask] = out.prepare(NAN8_OPERATION_CLASSIFY, {.size = describe_size}, {x});
  call.run(Function, x, mask);
}

void scan_nonfinite(Call& call, const Out<"out">& out, Array<"x"> x) {
  const auto [counts] = out.prepare(NAN8_OPERATION_SCAN, {.size = describe_size});
  call.run(nan8_scan_nonfinite, x, counts);
}

// ---- Quantization -------------------------------------------------------------------------------

void quantize(Call& call, const Out<"q", "scale">& out, Array<"x"> x, Type<"dtype"> dtype,
              Block block, ScaleType scale_dtype, ScaleRule scale_rule,
              OptionalNumber<"bound"> bound, OptionalNumber<"amax_limit"> amax_limit,
              OptionalNumber<"min_scale"> min_scale, Flag<"divide"> divide, Overflow overflow) {
  const nan8_quantize_options options{.size = sizeof(options),
                                      .overflow = overflow,
                                      .scale_rule = scale_rule,
                                      .divide = divide,
                                      .bound = bound,
                                      .amax_limit = amax_limit,
                                      .min_scale = min_scale};
  const auto [q, scale] = out.prepare(
      NAN8_OPERATION_QUANTIZE,
      {.size = describe_size, .dtype = dtype, .scale_dtype = scale_dtype, .block = block}, {x});
  call.keep_0d_arrays();
  call.run(nan8_quantize, x, block, q, scale, &options);
}

void quantize_static(Call& call, const Out<"q">& out, Array<"x"> x, Scales scale,
                     Type<"dtype"> dtype, Block block, OptionalNumber<"bound"> bound,
                     Flag<"divide"> divide, Overflow overflow) {
  const nan8_quantize_options options{
      .size = sizeof(options), .overflow = overflow, .divide = divide, .bound = bound};
  const auto [q] = out.prepare(NAN8_OPERATION_QUANTIZE,
                               {.size = describe_size, .dtype = dtype, .block = block}, {x});
  call.run(nan8_quantize_static, x, scale, block, q, &options);
}

void dequantize(Call& call, const Out<"out">& out, Array<"q"> q, Scales scale, Type<"dtype"> dtype,
                Block block) {
  const auto [y] = out.prepare(NAN8_OPERATION_DEQUANTIZE,
                               {.size = describe_size, .dtype = dtype, .block = block}, {q});
  call.run(nan8_dequantize, q, scale, block, y);
}

void to_fnuz(Call& call, const Out<"out", "out_scale">& out, Array<"q"> q, Scales scale,
             Type<"dtype"> dtype) {
  const auto [codes, doubled] =
      out.prepare(NAN8_OPERATION_TO_FNUZ, {.size = describe_size, .dtype = dtype}, {q, scale});
  call.keep_0d_arrays();
  call.run(nan8_to_fnuz, q, scale, codes, doubled);
}

// ---- Reductions ---------------------------------------------------------------------------------

template <auto Function, class Outs>
void search(Call& call, const Outs& out, Array<"x"> x, Axis axis, ReductionNan nan,
            Flag<"keepdims"> keepdims, Type<"index_dtype"> index_dtype) {
  const auto options = with_policy(nan);
  const auto results = out.prepare(NAN8_OPERATION_ARG_MIN_MAX, {.size = describe_size,
                                                                .dtype = index_dtype,
                                                                .keep_axes = keepdims,
                                                                .axes = axis,
                                                                .axis_count = axis.value ? 1 : 0});
  call.reserve_workspace(0);
  const nan8_tensor* values = Outs::count == 2 ? results.front() : nullptr;
  call.run(Function, x, axis.narrowed(), values, results.back(), &options);
}

template <auto Function>
void fold(Call& call, const Out<"values">& out, Array<"x"> x, Axis axis, ReductionNan nan,
          Flag<"keepdims"> keepdims) {
  const auto options = with_policy(nan);
  const auto [values] =
      out.prepare(NAN8_OPERATION_FOLD_MIN_MAX, {.size = describe_size,
                                                .keep_axes = keepdims,
                                                .axes = axis,
                                                .axis_count = axis.value ? 1 : 0});
  call.reserve_workspace(0);
  call.run(Function, x, axis.narrowed(), values, &options);
}

template <auto Function>
void fold_axes(Call& call, const Out<"values">& out, Array<"x"> x, Axes axes, ReductionNan nan,
               Flag<"keepdims"> keepdims) {
  const auto options = with_policy(nan);
  const auto [values] = out.prepare(NAN8_OPERATION_FOLD_MIN_MAX, {.size = describe_size,
                                                                  .keep_axes = keepdims,
                                                                  .axes = axes.value.data(),
                                                                  .axis_count = axes.count});
  call.reserve_workspace(0);
  call.run(Function, x, axes.value.data(), axes.count, values, &options);
}

/// Reserves the workspace too, since the word for bad offsets is part of it.
nan8_segment_options segment_options(Call& call, const nan8_tensor* offsets, nan8_nan_policy nan,
                                     const nan8_scalar* empty, bool checks) {
  call.reserve_workspace(offsets->shape[0] - 1);
  return {.size = sizeof(nan8_segment_options),
          .nan = nan,
          .empty = empty,
          .bad_offsets = checks ? call.watch_offsets() : nullptr};
}

template <auto Function>
void search_segments(Call& call, const Out<"values", "indices">& out, Array<"x"> x,
                     Array<"offsets"> offsets, ReductionNan nan, Flag<"absolute"> absolute,
                     OptionalNumber<"empty"> empty, Type<"index_dtype"> index_dtype,
                     Flag<"check"> checks) {
  const auto [values, indices] = out.prepare(NAN8_OPERATION_SEGMENT_ARG_MIN_MAX,
                                             {.size = describe_size, .dtype = index_dtype});
  nan8_segment_options options = segment_options(call, offsets, nan, empty, checks);
  options.absolute = absolute;
  call.run(Function, x, offsets, values, indices, &options);
}

template <auto Function>
void fold_segments(Call& call, const Out<"values">& out, Array<"x"> x, Array<"offsets"> offsets,
                   ReductionNan nan, OptionalNumber<"empty"> empty, Flag<"check"> checks) {
  const auto [values] = out.prepare(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {.size = describe_size});
  const nan8_segment_options options = segment_options(call, offsets, nan, empty, checks);
  call.run(Function, x, offsets, values, &options);
}

}  // namespace

std::span<Operation> operations() {
  static Operation all[] = {
      Bind<cast>::as("cast"),
      Bind<pick<nan8_maximum, Array<"b">>>::as("maximum"),
      Bind<pick<nan8_minimum, Array<"b">>>::as("minimum"),
      Bind<pick<nan8_maximum_scalar, Number<"b">>>::as("maximum_scalar"),
      Bind<pick<nan8_minimum_scalar, Number<"b">>>::as("minimum_scalar"),
      Bind<clamp<nan8_clamp, OptionalNumber<"lo">, OptionalNumber<"hi">>>::as("clamp"),
      Bind<clamp<nan8_clamp_arrays, OptionalArray<"lo">, OptionalArray<"hi">>>::as("clamp_arrays"),
      Bind<classify<nan8_isnan>>::as("isnan"),
      Bind<classify<nan8_isinf>>::as("isinf"),
      Bind<classify<nan8_isfinite>>::as("isfinite"),
      Bind<scan_nonfinite>::as("scan_nonfinite"),
      Bind<quantize>::as("quantize"),
      Bind<quantize_static>::as("quantize_static"),
      Bind<dequantize>::as("dequantize"),
      Bind<to_fnuz>::as("to_fnuz"),
      Bind<search<nan8_argmax, Out<"indices">>>::as("argmax"),
      Bind<search<nan8_argmin, Out<"indices">>>::as("argmin"),
      Bind<search<nan8_argmax, Out<"values", "indices">>>::as("argmax_with_values"),
      Bind<search<nan8_argmin, Out<"values", "indices">>>::as("argmin_with_values"),
      Bind<fold<nan8_amax>>::as("amax"),
      Bind<fold<nan8_amin>>::as("amin"),
      Bind<fold_axes<nan8_amax_axes>>::as("amax_axes"),
      Bind<fold_axes<nan8_amin_axes>>::as("amin_axes"),
      Bind<search_segments<nan8_segment_argmax>>::as("segment_argmax"),
      Bind<search_segments<nan8_segment_argmin>>::as("segment_argmin"),
      Bind<fold_segments<nan8_segment_max>>::as("segment_max"),
      Bind<fold_segments<nan8_segment_min>>::as("segment_min"),
  };
  return all;
}

}  // namespace nan8::python
