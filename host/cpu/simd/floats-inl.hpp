/// Loads and stores the wide float types as vectors of float32. The caller must have set the
/// default rounding mode.
#if defined(NAN8_CPU_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_FLOATS_INL
#undef NAN8_CPU_FLOATS_INL
#else
#define NAN8_CPU_FLOATS_INL
#endif

#include "host/cpu/simd/narrow-inl.hpp"
#include "nan8/rules/convert.hpp"
#include "nan8/rules/scaling.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

namespace f32 = rules::f32;

template <class V>
HWY_INLINE Vec<int32_t> magnitude_of(V x) {
  return hn::And(as<int32_t>(x), splat<int32_t>(~f32::sign));
}

/// A finite float64 stays finite. What Highway makes of the others depends on the instruction set.
HWY_INLINE Vec<float> float64_to_float(Vec<uint64_t> first, Vec<uint64_t> second) {
  const hn::Rebind<float, Tag<double>> half;
  const Vec<float> rounded = hn::Combine(Tag<float>(), hn::DemoteTo(half, as<double>(second)),
                                         hn::DemoteTo(half, as<double>(first)));
  const Vec<int32_t> top = as<int32_t>(halve_to_odd(first, second));
  const Vec<int32_t> finite = hn::OrAnd(
      hn::Min(magnitude_of(rounded), splat<int32_t>(f32::largest)), top, splat<int32_t>(f32::sign));
  constexpr uint32_t infinity = rules::format_of(DType::float64).highest() >> 32;
  const Vec<int32_t> special = hn::Xor(top, splat<int32_t>(infinity ^ f32::infinity));
  return as<float>(select(hn::Lt(magnitude_of(top), splat<int32_t>(infinity)), finite, special));
}

template <class T>
HWY_INLINE Vec<float> load_floats(const BitsOf<T>* x) {
  const hn::Rebind<uint16_t, Tag<float>> halves;
  if constexpr (std::is_same_v<T, float>) {
    return as<float>(load(x));
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return as<float>(hn::ShiftLeft<16>(hn::PromoteTo(Tag<uint32_t>(), hn::LoadU(halves, x))));
  } else if constexpr (std::is_same_v<T, float16>) {
    const hn::Rebind<hwy::float16_t, Tag<float>> codes;
    const Vec<float> y = hn::PromoteTo(Tag<float>(), hn::BitCast(codes, hn::LoadU(halves, x)));
    if constexpr (HWY_TARGET != HWY_EMU128) return y;
    // Highway's portable conversion reads the top exponent as one more binade.
    return select(hn::Lt(magnitude_of(y), splat<int32_t>(rules::bits_of(0x1p16F))), y,
                  hn::Or(y, as<float>(splat<uint32_t>(f32::infinity))));
  } else {
    return float64_to_float(load(x), load(x + lanes<double>));
  }
}

/// The next three round to nearest even. Each element is in range, or Inf, or the NaN we write.
HWY_INLINE Vec<uint16_t> round_to_bfloat16(Vec<uint32_t> first, Vec<uint32_t> second) {
  const Vec<uint16_t> upper = upper_halves(first, second);
  const Vec<uint16_t> bias = hn::OrAnd(splat<uint16_t>(0x7ffe), upper, splat<uint16_t>(1));
  // An average keeps the carry that a sum would lose.
  return hn::Add(upper, hn::ShiftRight<15>(hn::AverageRound(lower_halves(first, second), bias)));
}

/// A portable conversion. Adding a power of two that is 2^13 times the magnitude makes the float32
/// adder round to float16's precision, and leaves that significand in the lowest bits.
HWY_INLINE Vec<uint32_t> float16_in_upper_half(Vec<uint32_t> x) {
  constexpr rules::Format to = rules::format_of(DType::float16);
  constexpr int dropped = f32::mantissa_bits - to.mantissa_bits;
  const Vec<int32_t> first_normal = splat<int32_t>((f32::bias - to.bias + 1) << f32::mantissa_bits);
  const Vec<int32_t> infinity = splat<int32_t>(f32::infinity);
  const Vec<int32_t> magnitude = magnitude_of(x);
  const Vec<int32_t> binade = hn::Max(hn::And(magnitude, infinity), first_normal);
  const Vec<int32_t> power =
      as<int32_t>(hn::Add(as<uint32_t>(binade), splat<uint32_t>(dropped << f32::mantissa_bits)));
  const Vec<int32_t> significand = as<int32_t>(hn::Add(as<float>(magnitude), as<float>(power)));
  const Vec<uint32_t> finite =
      hn::Add(hn::ShiftLeft<16>(as<uint32_t>(significand)),
              hn::ShiftLeft<16 - dropped>(as<uint32_t>(hn::Sub(binade, first_normal))));
  const Vec<uint32_t> special = as<uint32_t>(magnitude_of(hn::ShiftLeft<16 - dropped>(x)));
  return hn::OrAnd(select(hn::Lt(magnitude, infinity), finite, special), x,
                   splat<uint32_t>(f32::sign));
}

HWY_INLINE Vec<uint16_t> round_to_float16(Vec<uint32_t> first, Vec<uint32_t> second) {
  if constexpr (HWY_TARGET == HWY_EMU128) {  // where Highway's conversion truncates
    return upper_halves(float16_in_upper_half(first), float16_in_upper_half(second));
  } else {
    const auto demote = [](Vec<uint32_t> x) HWY_ATTR {
      return hn::BitCast(hn::Half<Tag<uint16_t>>(),
                         hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag<float>>(), as<float>(x)));
    };
    return hn::Combine(Tag<uint16_t>(), demote(second), demote(first));
  }
}

/// Writes the elements of two vectors.
template <class To>
HWY_INLINE void store_floats(Vec<uint32_t> first, Vec<uint32_t> second, BitsOf<To>* out,
                             bool non_temporal) {
  if constexpr (std::is_same_v<To, bfloat16>) {
    store_vectors<uint16_t>(round_to_bfloat16(first, second), out, non_temporal);
  } else if constexpr (std::is_same_v<To, float16>) {
    store_vectors<uint16_t>(round_to_float16(first, second), out, non_temporal);
  } else if constexpr (sizeof(To) == 4) {
    store_vectors<uint32_t>(first, out, non_temporal);
    store_vectors<uint32_t>(second, out + lanes<float>, non_temporal);
  } else {
    const hn::Half<Tag<float>> half;
    const Vec<float> a = as<float>(first);
    const Vec<float> b = as<float>(second);
    for (const auto part : {hn::LowerHalf(half, a), hn::UpperHalf(half, a), hn::LowerHalf(half, b),
                            hn::UpperHalf(half, b)}) {
      store_vectors<uint64_t>(as<uint64_t>(hn::PromoteTo(Tag<double>(), part)), out, non_temporal);
      out += lanes<double>;
    }
  }
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
