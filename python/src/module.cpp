/// The C ABI for Python arrays. The package allocates the outputs; this is built once for the CPU,
/// and once for the GPU.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "python/src/call.hpp"
#include "python/src/options.hpp"

namespace nan8::python {
namespace {

using Any = nb::handle;
using Extents = std::optional<std::pair<int64_t, int64_t>>;

/// Defines a function that takes None for any argument.
template <class... Parameters>
void define(nb::module_& module, const char* name, void (*function)(Parameters...)) {
  module.def(name, function, (static_cast<void>(sizeof(Parameters)), nb::arg().none())...);
}

nan8_min_max_options min_max_options(Any nan) {
  return {sizeof(nan8_min_max_options), read_nan(nan)};
}

class Block {
 public:
  explicit Block(Extents extents) {
    if (extents) block_ = {extents->first, extents->second};
  }

  const nan8_block* get() const { return block_ ? &*block_ : nullptr; }

 private:
  std::optional<nan8_block> block_;
};

void cast(Any x, Any out, Any overflow) {
  const nan8_cast_options options{sizeof(options), read_overflow(overflow)};
  Call call("x", x);
  call.run(nan8_cast, call.x(), call.output(out), &options);
}

void quantize(Any x, Extents block, Any q, Any scale, Any scale_rule, Any bound, Any amax_limit,
              Any min_scale, bool divide, Any overflow) {
  const Number numbers[] = {Number(bound), Number(amax_limit), Number(min_scale)};
  const nan8_quantize_options options{
      sizeof(options), read_overflow(overflow), read_scale_rule(scale_rule),
      divide ? 1 : 0,  numbers[0].get(),        numbers[1].get(),
      numbers[2].get()};
  Call call("x", x);
  call.run(nan8_quantize, call.x(), Block(block).get(), call.output(q), call.output(scale),
           &options);
}

void quantize_static(Any x, Any scale, Extents block, Any q, Any bound, bool divide, Any overflow) {
  const Number limit(bound);
  const nan8_quantize_options options{sizeof(options),
                                      read_overflow(overflow),
                                      NAN8_SCALE_DEFAULT,
                                      divide ? 1 : 0,
                                      limit.get(),
                                      nullptr,
                                      nullptr};
  Call call("x", x);
  call.run(nan8_quantize_static, call.x(), call.input("scale", scale), Block(block).get(),
           call.output(q), &options);
}

void dequantize(Any q, Any scale, Extents block, Any out) {
  Call call("q", q);
  call.run(nan8_dequantize, call.x(), call.input("scale", scale), Block(block).get(),
           call.output(out));
}

void to_fnuz(Any q, Any scale, Any out, Any out_scale) {
  Call call("q", q);
  call.run(nan8_to_fnuz, call.x(), call.input("scale", scale), call.output(out),
           call.output(out_scale));
}

template <auto Function>
void pick(Any a, Any b, Any out, Any nan) {
  const nan8_min_max_options options = min_max_options(nan);
  Call call("a", a);
  call.run(Function, call.x(), call.input("b", b), call.output(out), &options);
}

template <auto Function>
void pick_scalar(Any a, Any b, Any out, Any nan) {
  const nan8_min_max_options options = min_max_options(nan);
  Call call("a", a);
  call.run(Function, call.x(), Number(b).get(), call.output(out), &options);
}

void clamp(Any x, Any lo, Any hi, Any out, Any nan) {
  const nan8_min_max_options options = min_max_options(nan);
  Call call("x", x);
  call.run(nan8_clamp, call.x(), Number(lo).get(), Number(hi).get(), call.output(out), &options);
}

template <auto Function>
void inspect(Any x, Any out) {
  Call call("x", x);
  call.run(Function, call.x(), call.output(out));
}

/// Only a search has indices.
template <auto Function, class... Indices>
constexpr auto reduce_axis =
    +[](Any x, std::optional<int32_t> axis, Any nan, Any allocate, Any values, Indices... indices) {
      const nan8_min_max_options options = min_max_options(nan);
      Call call("x", x);
      call.reserve_workspace(allocate);
      call.run(Function, call.x(), axis.value_or(NAN8_ALL_AXES), call.output(values),
               call.output(indices)..., &options);
    };

template <auto Function, class... Indices>
constexpr auto reduce_segments = +[](Any x, Any offsets, Any nan, bool absolute, Any empty,
                                     bool check, Any allocate, Any values, Indices... indices) {
  Call call("x", x);
  const nan8_tensor* cuts = call.input("offsets", offsets);
  call.reserve_workspace(allocate, cuts->rank == 1 ? std::max<int64_t>(cuts->shape[0] - 1, 0) : 0);
  const Number fill(empty);
  const nan8_segment_options options{sizeof(options), read_nan(nan), fill.get(),
                                     check ? call.watch_offsets() : nullptr, absolute ? 1 : 0};
  call.run(Function, call.x(), cuts, call.output(values), call.output(indices)..., &options);
};

void define_all(nb::module_& module) {
  import_numpy();
  define(module, "cast", cast);
  define(module, "quantize", quantize);
  define(module, "quantize_static", quantize_static);
  define(module, "dequantize", dequantize);
  define(module, "to_fnuz", to_fnuz);
  define(module, "maximum", pick<nan8_maximum>);
  define(module, "minimum", pick<nan8_minimum>);
  define(module, "maximum_scalar", pick_scalar<nan8_maximum_scalar>);
  define(module, "minimum_scalar", pick_scalar<nan8_minimum_scalar>);
  define(module, "clamp", clamp);
  define(module, "isnan", inspect<nan8_isnan>);
  define(module, "isinf", inspect<nan8_isinf>);
  define(module, "isfinite", inspect<nan8_isfinite>);
  define(module, "scan_nonfinite", inspect<nan8_scan_nonfinite>);
  define(module, "argmax", reduce_axis<nan8_argmax, Any>);
  define(module, "argmin", reduce_axis<nan8_argmin, Any>);
  define(module, "amax", reduce_axis<nan8_amax>);
  define(module, "amin", reduce_axis<nan8_amin>);
  define(module, "segment_argmax", reduce_segments<nan8_segment_argmax, Any>);
  define(module, "segment_argmin", reduce_segments<nan8_segment_argmin, Any>);
  define(module, "segment_max", reduce_segments<nan8_segment_max>);
  define(module, "segment_min", reduce_segments<nan8_segment_min>);

  module.def("to_numpy", to_numpy);
  module.def("limit_threads", [](int32_t limit) { thread_limit = limit; });
  module.attr("version") = NAN8_VERSION;
  module.attr("gpu_backend") = NAN8_GPU_BACKEND;
  module.attr("gpu_runtime") = NAN8_GPU_RUNTIME;
}

}  // namespace
}  // namespace nan8::python

#ifdef NAN8_HAS_GPU
NB_MODULE(_gpu, module) { nan8::python::define_all(module); }
#else
NB_MODULE(_cpu, module) { nan8::python::define_all(module); }
#endif
