/// The C functions for casts, element-wise operations and the scan.
#include "host/api/checks/options.hpp"
#include "host/api/checks/scalar_operand.hpp"
#include "host/api/checks/seed.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/operands.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8 {
namespace {

using rules::Extreme;

/// The checked arguments that every element-wise call has.
struct MapCall {
  nan8_context context;
  Tensor x;
  Tensor out;

  MapCall(nan8_operation operation, const nan8_context* context, const char* x_name,
          const nan8_tensor* x, const nan8_tensor* out)
      : context(read_context(context)), x(x_name, x), out(Tensor::output("out", out)) {
    check_types(operation, this->x, this->out);
  }

  template <class Job>
  void run(const Job& job) const {
    if (out.size > 0) nan8::run(context, job);
  }

  /// A further input of a maximum, minimum or clamp.
  Tensor operand(const char* name, const nan8_tensor* given) const {
    const Tensor tensor(name, given);
    check_types(NAN8_OPERATION_MIN_MAX, tensor, out);
    return tensor;
  }

  void pick(Extreme extreme, NanPolicy nan, const Tensor& other) const {
    run(PickJob{{x.format, extreme, nan}, map_operands(out, x, other)});
  }

  void clamp(NanPolicy nan, Bounds bounds) const {
    run(ClampJob{x.format, nan, bounds.lo, bounds.hi, map_operands(out, x)});
  }
};

NanPolicy read_nan_policy(const nan8_min_max_options* options) {
  return read_enum("options->nan", read_options("options", options).nan, NanPolicy::assume_none);
}

/// The bounds that change nothing: the identities of maximum and of minimum.
Bounds no_bounds(const rules::Format& format, NanPolicy nan) {
  return {rules::Order{format, Extreme::max, nan}.identity(),
          rules::Order{format, Extreme::min, nan}.identity()};
}

nan8_status pick(const char* function, Extreme extreme, const nan8_context* context,
                 const nan8_tensor* a, const nan8_tensor* b, const nan8_tensor* out,
                 const nan8_min_max_options* options) {
  return guarded(function, [&] {
    const MapCall call(NAN8_OPERATION_MIN_MAX, context, "a", a, out);
    const Tensor second = call.operand("b", b);
    call.pick(extreme, read_nan_policy(options), second);
  });
}

nan8_status pick_scalar(const char* function, Extreme extreme, const nan8_context* context,
                        const nan8_tensor* a, const nan8_scalar* b, const nan8_tensor* out,
                        const nan8_min_max_options* options) {
  return guarded(function, [&] {
    const MapCall call(NAN8_OPERATION_MIN_MAX, context, "a", a, out);
    const NanPolicy nan = read_nan_policy(options);
    Bounds bounds = no_bounds(call.x.format, nan);
    (extreme == Extreme::max ? bounds.lo : bounds.hi) = read_scalar("b", b, call.x.format);
    call.clamp(nan, bounds);
  });
}

nan8_status classify(const char* function, rules::Class wanted, const nan8_context* context,
                     const nan8_tensor* x, const nan8_tensor* out) {
  return guarded(function, [&] {
    const MapCall call(NAN8_OPERATION_CLASSIFY, context, "x", x, out);
    call.run(ClassifyJob{call.x.format, wanted, map_operands(call.out, call.x)});
  });
}

}  // namespace
}  // namespace nan8

using namespace nan8;

nan8_status nan8_cast(const nan8_context* context, const nan8_tensor* x, const nan8_tensor* out,
                      const nan8_cast_options* options) {
  return guarded(__func__, [&] {
    const MapCall call(NAN8_OPERATION_CAST, context, "x", x, out);
    const nan8_cast_options how = read_options("options", options);
    const Overflow overflow = read_enum("options->overflow", how.overflow, Overflow::nan);
    std::optional<NoiseSource> noise = read_seed(how.seed, call.x, {&call.out});
    if (noise && !rules::is_narrowing(call.out.format, call.x.format)) noise.reset();
    call.run(CastJob{
        call.out.dtype, call.x.dtype, overflow, noise,
        noise ? operands_in_row_major_order(call.out, call.x) : map_operands(call.out, call.x)});
  });
}

nan8_status nan8_maximum(const nan8_context* context, const nan8_tensor* a, const nan8_tensor* b,
                         const nan8_tensor* out, const nan8_min_max_options* options) {
  return pick(__func__, Extreme::max, context, a, b, out, options);
}

nan8_status nan8_minimum(const nan8_context* context, const nan8_tensor* a, const nan8_tensor* b,
                         const nan8_tensor* out, const nan8_min_max_options* options) {
  return pick(__func__, Extreme::min, context, a, b, out, options);
}

nan8_status nan8_maximum_scalar(const nan8_context* context, const nan8_tensor* a,
                                const nan8_scalar* b, const nan8_tensor* out,
                                const nan8_min_max_options* options) {
  return pick_scalar(__func__, Extreme::max, context, a, b, out, options);
}

nan8_status nan8_minimum_scalar(const nan8_context* context, const nan8_tensor* a,
                                const nan8_scalar* b, const nan8_tensor* out,
                                const nan8_min_max_options* options) {
  return pick_scalar(__func__, Extreme::min, context, a, b, out, options);
}

nan8_status nan8_clamp(const nan8_context* context, const nan8_tensor* x, const nan8_scalar* lo,
                       const nan8_scalar* hi, const nan8_tensor* out,
                       const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    const MapCall call(NAN8_OPERATION_MIN_MAX, context, "x", x, out);
    const NanPolicy nan = read_nan_policy(options);
    call.clamp(nan, read_bounds(lo, hi, call.x.format, no_bounds(call.x.format, nan)));
  });
}

nan8_status nan8_clamp_arrays(const nan8_context* context, const nan8_tensor* x,
                              const nan8_tensor* lo, const nan8_tensor* hi, const nan8_tensor* out,
                              const nan8_min_max_options* options) {
  return guarded(__func__, [&] {
    const MapCall call(NAN8_OPERATION_CLAMP, context, "x", x, out);
    const NanPolicy nan = read_nan_policy(options);
    if (lo != nullptr && hi != nullptr) {
      const Tensor lower = call.operand("lo", lo);
      const Tensor upper = call.operand("hi", hi);
      call.run(ClampArraysJob{call.x.format, nan, map_operands(call.out, call.x, lower, upper)});
    } else if (lo != nullptr) {
      call.pick(Extreme::max, nan, call.operand("lo", lo));
    } else if (hi != nullptr) {
      call.pick(Extreme::min, nan, call.operand("hi", hi));
    } else {
      call.clamp(nan, no_bounds(call.x.format, nan));
    }
  });
}

nan8_status nan8_isnan(const nan8_context* context, const nan8_tensor* x, const nan8_tensor* out) {
  return classify(__func__, rules::Class::nan, context, x, out);
}

nan8_status nan8_isinf(const nan8_context* context, const nan8_tensor* x, const nan8_tensor* out) {
  return classify(__func__, rules::Class::infinite, context, x, out);
}

nan8_status nan8_isfinite(const nan8_context* context, const nan8_tensor* x,
                          const nan8_tensor* out) {
  return classify(__func__, rules::Class::finite, context, x, out);
}

nan8_status nan8_scan_nonfinite(const nan8_context* context, const nan8_tensor* x,
                                const nan8_tensor* out) {
  return guarded(__func__, [&] {
    const MapCall call(NAN8_OPERATION_SCAN, context, "x", x, out);
    if (call.out.rank() != 1 || call.out.size != 3) {
      refuse(NAN8_BAD_VALUE, "out has shape ", call.out.shape, ", but should have [3]");
    }
    check_disjoint(call.out, call.x);
    call.run(ScanJob{call.x.format, scan_operands(call.x), static_cast<int64_t*>(call.out.data),
                     call.out.strides[0]});
  });
}
