/// Rounds to fp8. It works in 16-bit lanes whatever the source, which handles twice as many
/// elements in an instruction as float32 lanes would.
#if defined(NAN8_CPU_NARROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_NARROW_INL
#undef NAN8_CPU_NARROW_INL
#else
#define NAN8_CPU_NARROW_INL
#endif

#include <algorithm>

#include "host/cpu/simd/vectors-inl.hpp"
#include "nan8/rules/convert.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Keeps the upper half of each lane, and sets its last bit if the lower half wasn't zero. That is
/// rounding to odd: a later rounding that drops two bits or more gives the same as rounding once.
template <class V>
HWY_INLINE auto halve_to_odd(V first, V second) {
  using T = Half<hn::TFromV<V>>;
  return hn::Or(upper_halves(first, second), hn::Min(lower_halves(first, second), splat<T>(1)));
}

/// float64 as float32, rounded to odd. Finite values outside the normal range go to its ends.
HWY_INLINE Vec<uint32_t> float64_to_odd(Vec<uint64_t> first, Vec<uint64_t> second) {
  constexpr rules::Format from = rules::format_of(DType::float64);
  constexpr rules::Format to = rules::format_of(DType::float32);
  constexpr int spare_bits = to.mantissa_bits - (from.mantissa_bits - 32);
  constexpr uint64_t rebias = uint64_t{from.bias - to.bias} << (from.mantissa_bits - 32);

  const Vec<uint32_t> x = halve_to_odd(first, second);
  const Vec<uint32_t> sign = hn::And(x, splat<uint32_t>(to.sign()));
  const Vec<int32_t> magnitude = as<int32_t>(hn::Xor(x, sign));
  const Vec<int32_t> rebiased =
      hn::Max(hn::Sub(magnitude, splat<int32_t>(rebias)), splat<int32_t>(0));
  const Vec<int32_t> finite =
      hn::ShiftLeft<spare_bits>(hn::Min(rebiased, splat<int32_t>(to.largest() >> spare_bits)));
  const Vec<int32_t> infinity = splat<int32_t>(from.highest() >> 32);
  const Vec<int32_t> special = hn::Add(hn::Sub(magnitude, infinity), splat<int32_t>(to.highest()));
  return hn::Or(sign, as<uint32_t>(select(hn::Lt(magnitude, infinity), finite, special)));
}

/// rules::narrow, from bfloat16 or float16.
///
/// A multiplication stretches the magnitude until its upper byte is the fp8 code and its lower byte
/// the fraction to round. Through the subnormal range that stretch doubles with each binade, and a
/// table gives it, so no lane needs a shift of its own. For example, bfloat16's 1.0625 is 3F88. For
/// e4m3fn, rebiasing gives 0388, and a stretch of 16 gives 3880: the code 38 and half a unit, a
/// tie.
template <class From>
class Narrow {
 public:
  Narrow(const rules::Format& to, Overflow overflow) : Narrow(to, {to, from, overflow}) {}

  Narrow(const rules::Format& to, const rules::NarrowingLimits<uint16_t>& limits) {
    ceiling_ = splat<int16_t>(limits.ceiling);
    first_overflow_ = splat<int16_t>(limits.last_finite + 1);
    overflow_ = splat<uint16_t>((to.largest() + 1) << 8);
    has_infinity_ = to.has_infinity();
    nan_ = splat<uint16_t>(to.nan() << 8);
    // Without a -0, what rounds to zero loses its sign.
    const uint64_t half_unit = rules::widen_magnitude(from, with_one_more_bit(to), uint64_t{1});
    first_signed_ = splat<uint16_t>(to.has_negative_zero() ? 0 : half_unit + 1);

    // A unit is `to`'s smallest subnormal. Binades are numbered so that 1 starts at half a unit.
    // Those below it round to zero, and are stretched by 0.
    const int half_unit_exponent = bias - to.bias - to.mantissa_bits;
    origin_ = splat<int16_t>((half_unit_exponent - 1) * hidden_bit);
    normal_origin_ = splat<int16_t>((half_unit_exponent + to.mantissa_bits) * hidden_bit);
    normal_binade_ = splat<int16_t>(to.mantissa_bits + 2);
    // The source's own subnormals have no hidden bit, and the stretch of its first normal binade.
    const bool keeps_subnormals = half_unit_exponent < 1;
    hidden_bit_ = splat<int16_t>(keeps_subnormals ? 0 : hidden_bit);
    uint64_t stretches = 0;
    for (int binade = 1; binade < 8; ++binade) {
      stretches |= uint64_t{1} << (8 * binade + std::max(binade - 1, 1 - half_unit_exponent));
    }
    stretches_ = as<int16_t>(splat<uint64_t>(stretches));
  }

  NAN8_INLINE_IF_SIMD Vec<uint8_t> operator()(Vec<uint16_t> first, Vec<uint16_t> second) const {
    return upper_halves(code_in_upper_byte(first, magnitude_of(first)),
                        code_in_upper_byte(second, magnitude_of(second)));
  }

  static HWY_INLINE Vec<int16_t> magnitude_of(Vec<uint16_t> x) {
    return as<int16_t>(hn::And(x, splat<uint16_t>(from.magnitude_mask())));
  }

  /// `judged` is the magnitude that decides whether `x` overflows or saturates.
  HWY_INLINE Vec<uint16_t> code_in_upper_byte(Vec<uint16_t> x, Vec<int16_t> judged) const {
    const Vec<int16_t> magnitude = magnitude_of(x);
    const Vec<int16_t> clamped = shorten(hn::Min(magnitude, ceiling_));
    const Vec<int16_t> binade =
        hn::Min(hn::ShiftRight<fraction_bits>(hn::Sub(clamped, origin_)), normal_binade_);
    const Vec<int16_t> significand = hn::Max(hn::OrAnd(hidden_bit_, clamped, splat<int16_t>(0xff)),
                                             hn::Sub(clamped, normal_origin_));
    Vec<uint16_t> code =
        as<uint16_t>(hn::Mul(significand, hn::TableLookupBytesOr0(stretches_, binade)));
    // To round to nearest even, add half a unit, or just under that if the code is even.
    code = hn::Add(code, hn::Min(hn::OrAnd(splat<uint16_t>(0x7f), code, splat<uint16_t>(0x100)),
                                 splat<uint16_t>(0x80)));
    code = select(hn::Lt(judged, first_overflow_), code, overflow_);
    if (has_infinity_) {  // in the other formats, overflow has given NaN already
      code = select(hn::Lt(magnitude, splat<int16_t>(from.highest() + 1)), code, nan_);
    }
    return hn::OrAnd(code, hn::SaturatedSub(x, first_signed_), splat<uint16_t>(from.sign()));
  }

 private:
  static constexpr rules::Format from = rules::format_of(dtype_of<From>);
  static constexpr int fraction_bits = 7;
  static constexpr int hidden_bit = 1 << fraction_bits;
  static constexpr bool is_float16 = from.mantissa_bits > fraction_bits;
  static constexpr int bias = from.bias + (is_float16 ? 1 : 0);

  static constexpr rules::Format with_one_more_bit(rules::Format format) {
    ++format.mantissa_bits;
    return format;
  }

  /// Seven mantissa bits, rounded to odd, and a bias no lower than any fp8 format's.
  static HWY_INLINE Vec<int16_t> shorten(Vec<int16_t> magnitude) {
    if constexpr (is_float16) {
      constexpr int dropped = from.mantissa_bits - fraction_bits;
      const Vec<uint16_t> rest = splat<uint16_t>((1 << dropped) - 1);
      Vec<uint16_t> x = as<uint16_t>(magnitude);
      x = hn::Add(x, hn::Min(x, splat<uint16_t>(from.smallest_normal())));
      return as<int16_t>(hn::ShiftRight<dropped>(hn::Or(x, hn::Add(hn::And(x, rest), rest))));
    }
    return magnitude;
  }

  Vec<int16_t> ceiling_;
  Vec<int16_t> first_overflow_;
  Vec<uint16_t> overflow_;
  Vec<uint16_t> nan_;
  Vec<uint16_t> first_signed_;
  Vec<int16_t> origin_;
  Vec<int16_t> normal_origin_;
  Vec<int16_t> normal_binade_;
  Vec<int16_t> hidden_bit_;
  Vec<int16_t> stretches_;
  bool has_infinity_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
