#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/quantize/to_fnuz.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// rules::ToFnuz on a vector.
struct ToFnuz {
  using In = uint8_t;
  using Out = uint8_t;
  static constexpr int inputs = 1;

  Classify<uint8_t> finite;
  Vec<uint8_t> negative_zero;

  HWY_INLINE Vec<Out> operator()(const In* x) const {
    const Vec<In> code = load(x);
    return select(finite.excludes(code), negative_zero,
                  hn::IfThenZeroElse(hn::Eq(code, negative_zero), code));
  }
};

/// rules::DoubleScale on a vector. Scales that overflow have been refused.
template <class Stored>
struct DoubleScale {
  using In = Stored;
  using Out = Stored;
  static constexpr int inputs = 1;

  rules::DoubleScale<Stored> rule;

  HWY_INLINE Vec<Out> operator()(const In* x) const {
    const Vec<In> magnitude = hn::And(load(x), splat<In>(rule.magnitude_mask));
    const Vec<In> binade = splat<In>(rule.binade);
    const Vec<In> gain = rules::DoubleScale<Stored>::is_e8m0 ? binade : hn::Min(magnitude, binade);
    return hn::Add(load(x), hn::IfThenZeroElse(hn::Gt(magnitude, splat<In>(rule.largest)), gain));
  }
};

void run_to_fnuz(const nan8_context& context, const ToFnuzJob& job) {
  map(context, job.operands,
      ToFnuz{Classify<uint8_t>(job.rule.is_finite), splat<uint8_t>(job.rule.negative_zero)});
}

void run_double_scales(const nan8_context& context, const DoubleScalesJob& job) {
  with_scale_bits(job.format.bytes(), [&]<class Stored>(Stored) HWY_ATTR {
    map(context, job.operands, DoubleScale<Stored>{rules::DoubleScale<Stored>(job.format)});
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const ToFnuzJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_to_fnuz))(context, job);
}

void run(const nan8_context& context, const DoubleScalesJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_double_scales))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
