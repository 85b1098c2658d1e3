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

/// rules::ToFnuz.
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

/// rules::DoubleScale, for good scales.
template <class Stored>
struct DoubleScale {
  using In = Stored;
  using Out = Stored;
  static constexpr int inputs = 1;

  HWY_INLINE Vec<Out> operator()(const In* x) const {
    const Vec<In> binade = splat<In>(rules::stored_scale<Stored>(rules::f32::smallest_normal));
    return hn::Add(load(x), sizeof(Stored) == 1 ? binade : hn::Min(load(x), binade));
  }
};

void run_to_fnuz(const nan8_context& context, const ToFnuzJob& job) {
  map(context, job.operands,
      ToFnuz{Classify<uint8_t>(job.rule.is_finite), splat<uint8_t>(job.rule.negative_zero)});
}

void run_double_scales(const nan8_context& context, const DoubleScalesJob& job) {
  with_stored_scale(job.scale_bytes, [&]<class Stored>(Stored) HWY_ATTR {
    map(context, job.operands, DoubleScale<Stored>{});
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
