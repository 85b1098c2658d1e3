/// Stochastic rounding. runtime/noise.hpp draws the noise.
#if defined(NAN8_CPU_STOCHASTIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_STOCHASTIC_INL
#undef NAN8_CPU_STOCHASTIC_INL
#else
#define NAN8_CPU_STOCHASTIC_INL
#endif

#include "host/cpu/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// The noise of a vector of floats.
HWY_INLINE Vec<int32_t> load_noise(const uint16_t* noise) {
  return hn::PromoteTo(Tag<int32_t>(), hn::LoadU(hn::Rebind<uint16_t, Tag<int32_t>>(), noise));
}

/// rules::round_stochastically, for fp4, fp8 and float16. NaN, Inf and signs are kept, and a
/// magnitude that is beyond the format's range stays beyond it, and finite.
///
/// It measures the magnitude in units of the format's spacing, whose whole part is then the lower
/// neighbour. No step of that is rounded.
class StochasticRounding {
 public:
  explicit StochasticRounding(const rules::Format& to)
      : first_normal_(splat<int32_t>((f32::bias + 1 - to.bias) << f32::mantissa_bits)),
        last_binade_(splat<int32_t>((f32::bias + to.largest_exponent()) << f32::mantissa_bits)),
        mantissa_steps_(splat<int32_t>(to.mantissa_bits << f32::mantissa_bits)) {}

  NAN8_INLINE_IF_SIMD Vec<float> operator()(Vec<float> x, const uint16_t* noise) const {
    const Vec<int32_t> binade = hn::And(as<int32_t>(x), splat<int32_t>(f32::infinity));
    const Vec<int32_t> unit =
        hn::Sub(hn::Min(hn::Max(binade, first_normal_), last_binade_), mantissa_steps_);
    const Vec<int32_t> reciprocal = hn::Sub(splat<int32_t>(2 * rules::bits_of(1.0F)), unit);
    const Vec<float> units = hn::Mul(as<float>(magnitude_of(x)), as<float>(reciprocal));
    const Vec<float> below = hn::Floor(units);
    const Vec<float> one = splat<float>(1);
    const Vec<float> enough =
        hn::NegMulAdd(hn::ConvertTo(Tag<float>(), load_noise(noise)), splat<float>(0x1p-16F), one);
    const Vec<float> rounded =
        hn::Add(below, hn::IfThenElseZero(hn::Ge(hn::Sub(units, below), enough), one));
    return hn::CopySignToAbs(hn::Mul(rounded, as<float>(unit)), x);
  }

 private:
  Vec<int32_t> first_normal_;
  Vec<int32_t> last_binade_;
  Vec<int32_t> mantissa_steps_;  ///< subtracting it from a float's bits divides by 2^mantissa_bits
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
