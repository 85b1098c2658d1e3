#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/min_max.cpp"
#include <hwy/foreach_target.h>

#include "host/backends.hpp"
#include "host/cpu/isa.hpp"
#include "host/cpu/map-inl.hpp"
#include "host/cpu/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class Bits>
struct Pick {
  using In = Bits;
  using Out = Bits;
  static constexpr int inputs = 2;

  Ordering<Bits> ordering;

  explicit Pick(const rules::Pick<Bits>& rule) : ordering(rule.ordering) {}

  HWY_INLINE Vec<Bits> operator()(Vec<Bits> a, Vec<Bits> b) const {
    return select(hn::Gt(ordering.key(b), ordering.key(a)), b, a);
  }
  HWY_INLINE Vec<Bits> operator()(const Bits* a, const Bits* b) const {
    return (*this)(load(a), load(b));
  }
};

template <class Bits>
struct Clamp {
  using In = Bits;
  using Out = Bits;
  static constexpr int inputs = 1;

  Pick<Bits> larger;
  Pick<Bits> smaller;
  Vec<Bits> lo;
  Vec<Bits> hi;

  explicit Clamp(const rules::Clamp<Bits>& rule)
      : larger(rule.larger),
        smaller(rule.smaller),
        lo(splat<Bits>(rule.lo)),
        hi(splat<Bits>(rule.hi)) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* x) const { return smaller(larger(load(x), lo), hi); }
};

template <class Op>
struct Guarded : Op {
  Quiet<typename Op::Out> quiet;

  template <class... Inputs>
  HWY_INLINE auto operator()(const Inputs*... inputs) const {
    return quiet(Op::operator()(inputs...));
  }
};

template <class Op>
void map_guarded(const nan8_context& context, const MapOperands& operands, const Op& op,
                 const rules::Format& format, NanPolicy nan) {
  using Bits = typename Op::Out;
  if (!needs_nan_guard(format, nan)) return map(context, operands, op);
  map(context, operands, Guarded<Op>{op, Quiet<Bits>(rules::Quiet<Bits>(format))});
}

void run_pick(const nan8_context& context, const PickJob& job) {
  with_width(job.order.format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    const Pick<Bits> pick(rules::Pick<Bits>(job.order));
    map_guarded(context, job.operands, pick, job.order.format, job.order.nan);
  });
}

void run_clamp(const nan8_context& context, const ClampJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    const Clamp<Bits> clamp({job.format, job.nan, Bits(job.lo), Bits(job.hi)});
    map_guarded(context, job.operands, clamp, job.format, job.nan);
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const PickJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_pick))(context, job);
}

void run(const nan8_context& context, const ClampJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_clamp))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
