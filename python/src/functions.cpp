#include "python/src/functions.hpp"

#include "python/src/arguments.hpp"
#include "python/src/call.hpp"
#include "python/src/shapes.hpp"

namespace nan8::python {
namespace {

using Any = nb::handle;
using Self = const Functions&;

nb::object cast(Self self, Any out, Any x, Any dtype, Any overflow) {
  const nan8_cast_options options{sizeof(options), read_overflow(overflow)};
  Call call(self.empty, "x", x);
  return call.run(nan8_cast, call.x(), call.output_like(call.x(), out, read_dtype(dtype)),
                  &options);
}

nb::object quantize(Self self, Any out, Any x, Any dtype, Any given_block, Any scale_dtype,
                    Any scale_rule, Any bound, Any amax_limit, Any min_scale, Any divide,
                    Any overflow) {
  const auto block = read_block(given_block);
  const std::optional<Scalar> limits[] = {read_number("bound", bound),
                                          read_number("amax_limit", amax_limit),
                                          read_number("min_scale", min_scale)};
  const nan8_quantize_options options{
      sizeof(options),    read_overflow(overflow), read_scale_rule(scale_rule), read_flag(divide),
      or_null(limits[0]), or_null(limits[1]),      or_null(limits[2])};
  Call call(self.empty, "x", x);
  call.keep_0d_arrays();
  const OutPair outs(out);
  const nan8_tensor* q = call.output_like(call.x(), outs.first, read_dtype(dtype));
  const nan8_tensor* scale =
      call.output(outs.second, scale_shape(*call.x(), or_null(block)), read_dtype(scale_dtype));
  return call.run(nan8_quantize, call.x(), or_null(block), q, scale, &options);
}

nb::object quantize_static(Self self, Any out, Any x, Any scale, Any dtype, Any block, Any bound,
                           Any divide, Any overflow) {
  const auto limit = read_number("bound", bound);
  const nan8_quantize_options options{sizeof(options),
                                      read_overflow(overflow),
                                      NAN8_SCALE_DEFAULT,
                                      read_flag(divide),
                                      or_null(limit),
                                      nullptr,
                                      nullptr};
  Call call(self.empty, "x", x);
  return call.run(nan8_quantize_static, call.x(), call.input("scale", scale),
                  or_null(read_block(block)), call.output_like(call.x(), out, read_dtype(dtype)),
                  &options);
}

nb::object dequantize(Self self, Any out, Any q, Any scale, Any dtype, Any block) {
  Call call(self.empty, "q", q);
  return call.run(nan8_dequantize, call.x(), call.input("scale", scale), or_null(read_block(block)),
                  call.output_like(call.x(), out, read_dtype(dtype)));
}

nb::object to_fnuz(Self self, Any out, Any q, Any given_scale, Any dtype) {
  Call call(self.empty, "q", q);
  call.keep_0d_arrays();
  const OutPair outs(out);
  const nan8_tensor* scale = call.input("scale", given_scale);
  const nan8_tensor* codes = call.output_like(call.x(), outs.first, read_dtype(dtype));
  return call.run(nan8_to_fnuz, call.x(), scale, codes,
                  call.output_like(scale, outs.second, scale->dtype));
}

template <auto Function>
nb::object pick(Self self, Any out, Any a, Any given_b, Any nan) {
  const nan8_min_max_options options{sizeof(options), read_nan(nan)};
  Call call(self.empty, "a", a);
  const nan8_tensor* b = call.input("b", given_b);
  const Shape shape = broadcast(*call.x(), *b);
  const nan8_tensor* result = shape == Shape(*call.x()) ? call.output_like(call.x(), out, b->dtype)
                                                        : call.output(out, shape, b->dtype);
  return call.run(Function, call.x(), b, result, &options);
}

template <auto Function>
nb::object pick_scalar(Self self, Any out, Any a, Any b, Any nan) {
  const nan8_min_max_options options{sizeof(options), read_nan(nan)};
  Call call(self.empty, "a", a);
  return call.run(Function, call.x(), or_null(read_number("b", b)),
                  call.output_like(call.x(), out, call.x()->dtype), &options);
}

nb::object clamp(Self self, Any out, Any x, Any lo, Any hi, Any nan) {
  const nan8_min_max_options options{sizeof(options), read_nan(nan)};
  Call call(self.empty, "x", x);
  return call.run(nan8_clamp, call.x(), or_null(read_number("lo", lo)),
                  or_null(read_number("hi", hi)), call.output_like(call.x(), out, call.x()->dtype),
                  &options);
}

template <auto Function>
nb::object classify(Self self, Any out, Any x) {
  Call call(self.empty, "x", x);
  return call.run(Function, call.x(), call.output_like(call.x(), out, NAN8_BOOL));
}

nb::object scan_nonfinite(Self self, Any out, Any x) {
  Call call(self.empty, "x", x);
  Shape shape;
  shape.push(3);
  return call.run(nan8_scan_nonfinite, call.x(), call.output(out, shape, NAN8_INT64));
}

/// What the reductions along an axis share.
struct AxisCall : Call {
  nan8_min_max_options options;
  int32_t axis;
  Shape shape;

  AxisCall(Self self, Any given_x, Any given_axis, Any nan, Any keepdims)
      : Call(self.empty, "x", given_x),
        options{sizeof(options), read_nan(nan)},
        axis(read_axis(given_axis, x()->rank)),
        shape(reduced(*x(), axis, read_flag(keepdims))) {
    reserve_workspace(0);
  }
};

template <auto Function>
nb::object search(Self self, Any out, Any x, Any axis, Any nan, Any keepdims, Any index_dtype) {
  AxisCall call(self, x, axis, nan, keepdims);
  return call.run(Function, call.x(), call.axis, nullptr,
                  call.output(out, call.shape, read_dtype(index_dtype)), &call.options);
}

template <auto Function>
nb::object search_with_values(Self self, Any out, Any x, Any axis, Any nan, Any keepdims,
                              Any index_dtype) {
  AxisCall call(self, x, axis, nan, keepdims);
  const OutPair outs(out);
  const nan8_tensor* values = call.output(outs.first, call.shape, call.x()->dtype);
  return call.run(Function, call.x(), call.axis, values,
                  call.output(outs.second, call.shape, read_dtype(index_dtype)), &call.options);
}

template <auto Function>
nb::object fold(Self self, Any out, Any x, Any axis, Any nan, Any keepdims) {
  AxisCall call(self, x, axis, nan, keepdims);
  return call.run(Function, call.x(), call.axis, call.output(out, call.shape, call.x()->dtype),
                  &call.options);
}

/// What the reductions of segments share.
struct SegmentCall : Call {
  const nan8_tensor* offsets;
  Shape shape;
  std::optional<Scalar> empty;
  nan8_segment_options options;

  SegmentCall(Self self, Any given_x, Any given_offsets, Any nan, Any given_empty, Any check)
      : Call(self.empty, "x", given_x),
        offsets(input("offsets", given_offsets)),
        shape(segmented(*x(), *offsets)),
        empty(read_number("empty", given_empty)),
        options{sizeof(options), read_nan(nan), or_null(empty), nullptr, 0} {
    reserve_workspace(shape.extents[0]);
    if (read_flag(check)) options.bad_offsets = watch_offsets();
  }
};

template <auto Function>
nb::object search_segments(Self self, Any out, Any x, Any offsets, Any nan, Any absolute, Any empty,
                           Any index_dtype, Any check) {
  SegmentCall call(self, x, offsets, nan, empty, check);
  call.options.absolute = read_flag(absolute);
  const OutPair outs(out);
  const nan8_tensor* values = call.output(outs.first, call.shape, call.x()->dtype);
  return call.run(Function, call.x(), call.offsets, values,
                  call.output(outs.second, call.shape, read_dtype(index_dtype)), &call.options);
}

template <auto Function>
nb::object fold_segments(Self self, Any out, Any x, Any offsets, Any nan, Any empty, Any check) {
  SegmentCall call(self, x, offsets, nan, empty, check);
  return call.run(Function, call.x(), call.offsets, call.output(out, call.shape, call.x()->dtype),
                  &call.options);
}

/// Any argument may be None.
template <class... Parameters>
void define(nb::class_<Functions>& functions, const char* name,
            nb::object (*function)(Self, Parameters...)) {
  functions.def(name, function, (static_cast<void>(sizeof(Parameters)), nb::arg().none())...);
}

}  // namespace

void define_functions(nb::class_<Functions>& functions) {
  define(functions, "cast", cast);
  define(functions, "quantize", quantize);
  define(functions, "quantize_static", quantize_static);
  define(functions, "dequantize", dequantize);
  define(functions, "to_fnuz", to_fnuz);
  define(functions, "maximum", pick<nan8_maximum>);
  define(functions, "minimum", pick<nan8_minimum>);
  define(functions, "maximum_scalar", pick_scalar<nan8_maximum_scalar>);
  define(functions, "minimum_scalar", pick_scalar<nan8_minimum_scalar>);
  define(functions, "clamp", clamp);
  define(functions, "isnan", classify<nan8_isnan>);
  define(functions, "isinf", classify<nan8_isinf>);
  define(functions, "isfinite", classify<nan8_isfinite>);
  define(functions, "scan_nonfinite", scan_nonfinite);
  define(functions, "argmax", search<nan8_argmax>);
  define(functions, "argmin", search<nan8_argmin>);
  define(functions, "argmax_with_values", search_with_values<nan8_argmax>);
  define(functions, "argmin_with_values", search_with_values<nan8_argmin>);
  define(functions, "amax", fold<nan8_amax>);
  define(functions, "amin", fold<nan8_amin>);
  define(functions, "segment_argmax", search_segments<nan8_segment_argmax>);
  define(functions, "segment_argmin", search_segments<nan8_segment_argmin>);
  define(functions, "segment_max", fold_segments<nan8_segment_max>);
  define(functions, "segment_min", fold_segments<nan8_segment_min>);
}

}  // namespace nan8::python
