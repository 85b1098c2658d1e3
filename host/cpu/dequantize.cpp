#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/dequantize.cpp"
#include <hwy/foreach_target.h>

#include "host/backends.hpp"
#include "host/cpu/apply_scales-inl.hpp"
#include "host/cpu/floats-inl.hpp"
#include "host/cpu/isa.hpp"
#include "host/cpu/widen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class To>
struct Dequantize {
  using In = uint8_t;
  using Out = BitsOf<To>;
  static constexpr int64_t step = lanes<uint16_t>;

  Widen<bfloat16> widen;

  /// rules::dequantize, for a good scale.
  static HWY_INLINE Vec<uint32_t> scale(Vec<float> q, Vec<float> factor) {
    const Vec<int32_t> magnitude = magnitude_of(q);
    const Vec<int32_t> ceiling = hn::Max(magnitude, splat<int32_t>(rules::largest_dequantized<To>));
    const Vec<int32_t> product =
        hn::Min(as<int32_t>(hn::Mul(as<float>(magnitude), factor)), ceiling);
    return as<uint32_t>(select(hn::Gt(magnitude, splat<int32_t>(f32::infinity)), magnitude,
                               hn::OrAnd(product, as<int32_t>(q), splat<int32_t>(f32::sign))));
  }

  template <class Factors>
  HWY_INLINE void operator()(const In* codes, Factors factor_at, Out* out, bool stream) const {
    const hn::Half<Tag<uint16_t>> half;
    const Vec<uint16_t> q = widen(codes);
    store_floats<To>(scale(bfloat16_to_float(hn::LowerHalf(half, q)), factor_at(0)),
                     scale(bfloat16_to_float(hn::UpperHalf(half, q)), factor_at(lanes<float>)), out,
                     stream);
  }
};

void run_dequantize(const nan8_context& context, const DequantizeJob& job) {
  with_wide_float_type(job.to, [&]<class To>(To) HWY_ATTR {
    const Dequantize<To> op{Widen<bfloat16>(rules::format_of(job.from))};
    PanelWalk(context, job.operands, sizeof(To), 1)
        .run(
            {.measures = 0, .applies = 1}, [](const PanelRows&) {},
            [&](const PanelRows& rows) HWY_ATTR { apply_scales(op, rows); });
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const DequantizeJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_dequantize))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
