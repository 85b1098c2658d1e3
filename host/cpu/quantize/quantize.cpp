#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/quantize/quantize.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/quantize/apply_scales-inl.hpp"
#include "host/cpu/quantize/measure-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/narrow-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Scales, clamps and rounds a vector of codes' worth of elements. A product that overflows float32
/// must still saturate, so an element counts as NaN or Inf only if it was one before scaling too.
template <class From>
class Quantize {
 public:
  using In = BitsOf<From>;
  using Out = uint8_t;
  static constexpr int64_t width = lanes<Out>;

  explicit Quantize(const QuantizeJob& job)
      : narrow_(rules::format_of(job.to), limits(job)),
        disregard_element_(splat<int16_t>(job.overflow == Overflow::nan ? 0x7fff : 1)),
        divides_(job.divide) {}

  template <class Factors>
  HWY_INLINE void operator()(const In* x, Factors factor_at, Out* out, bool non_temporal) const {
    store_vectors<Out>(upper_halves(codes(x, factor_at, 0), codes(x, factor_at, width / 2)), out,
                       non_temporal);
  }

 private:
  static rules::NarrowingLimits<uint16_t> limits(const QuantizeJob& job) {
    rules::NarrowingLimits<uint16_t> limits(rules::format_of(job.to),
                                            rules::format_of(DType::bfloat16), job.overflow);
    if (job.overflow != Overflow::nan) limits.ceiling = job.choose_scale.bound >> 16;
    return limits;
  }

  HWY_INLINE Vec<uint32_t> scale(Vec<float> x, Vec<float> factor) const {
    return as<uint32_t>(HWY_UNLIKELY(divides_) ? hn::Div(x, factor) : hn::Mul(x, factor));
  }

  template <class Factors>
  HWY_INLINE Vec<uint16_t> codes(const In* x, Factors factor_at, int64_t at) const {
    const Vec<float> first = load_floats<From>(x + at);
    const Vec<float> second = load_floats<From>(x + at + lanes<float>);
    const Vec<uint16_t> scaled =
        halve_to_odd(scale(first, factor_at(at)), scale(second, factor_at(at + lanes<float>)));
    Vec<uint16_t> element;
    if constexpr (std::is_same_v<From, bfloat16>) {
      element = load(x + at);
    } else {
      element = upper_halves(as<uint32_t>(first), as<uint32_t>(second));
    }
    const Vec<int16_t> judged = hn::Min(narrow_.magnitude_of(scaled),
                                        hn::Or(narrow_.magnitude_of(element), disregard_element_));
    return narrow_.code_in_upper_byte(scaled, judged);
  }

  Narrow<bfloat16> narrow_;
  /// ORed into the element's magnitude. All ones leave the verdict to the scaled value alone. The
  /// last bit is always set, since a NaN whose payload was cut off would pass for Inf.
  Vec<int16_t> disregard_element_;
  bool divides_;
};

void invert_scales(const TileRows& rows) {
  auto* scales = reinterpret_cast<float*>(rows.scales);
  for (int64_t i = 0; i < rows.blocks_across * rows.blocks_down; i += lanes<float>) {
    store<float>(hn::Div(splat<float>(1), load(scales + i)), scales + i);
  }
}

void run_quantize(const nan8_context& context, const QuantizeJob& job) {
  with_wide_float_type(job.from, [&]<class From>(From) HWY_ATTR {
    const Quantize<From> op(job);
    const TileWalk walk(context, job.operands, 1, sizeof(From));
    const auto apply = [&](const TileRows& rows) HWY_ATTR {
      if (!job.divide) invert_scales(rows);
      apply_scales(op, rows);
    };
    const auto run_pass = [&](Pass pass) HWY_ATTR {
      // Whichever loop is the last to read a tile prefetches the next tile.
      const auto measure =
          pass.applies ? Measure<From>::template run<false> : Measure<From>::template run<true>;
      walk.run(pass, [&](const TileRows& rows) { measure(job.choose_scale, rows); }, apply);
    };
    if (job.is_static) return run_pass({.measures = 0, .applies = 1});
    if (!walk.tiles().cuts_blocks() && !job.operands.planes_share_scales())
      return run_pass({.measures = 1, .applies = 1});
    run(context, job.reset_scales);
    run_pass({.measures = 1, .applies = 0});
    run_pass({.measures = 0, .applies = 1});
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const QuantizeJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_quantize))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
