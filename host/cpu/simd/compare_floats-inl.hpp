/// The hardware's own maximum and minimum of float32 and float64. What they make of a NaN and of
/// two zeros depends on the instruction set, so these functions pin that down. The caller must have
/// set the default floating-point mode, or subnormals might count as zeros.
#if defined(NAN8_CPU_COMPARE_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_COMPARE_FLOATS_INL
#undef NAN8_CPU_COMPARE_FLOATS_INL
#else
#define NAN8_CPU_COMPARE_FLOATS_INL
#endif

#include "host/cpu/simd/vectors-inl.hpp"
#include "nan8/rules/ordering.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
using FloatOf = hwy::FloatFromSize<sizeof(Bits)>;

/// The portable target gains nothing from them, and Highway's fold of its lanes loses an infinity.
template <class Bits>
inline constexpr bool compares_floats = sizeof(Bits) >= 4 && HWY_TARGET != HWY_EMU128;

/// Whether a maximum of such integers takes several instructions, where one of floats takes one.
/// Only AVX-512 has it for 64 bits.
template <class Bits>
inline constexpr bool lacks_integer_max =
    compares_floats<Bits> && sizeof(Bits) == 8 && HWY_TARGET > HWY_AVX3;

template <rules::Extreme Wanted, class V>
HWY_INLINE auto beats(V a, V b) {
  return Wanted == rules::Extreme::max ? hn::Gt(a, b) : hn::Lt(a, b);
}

/// `a` if it beats `b`, and else `b`. That is exactly what x86's instructions give.
template <rules::Extreme Wanted, class V>
HWY_INLINE V better_of(V a, V b) {
  if constexpr (HWY_ARCH_X86) {
    return Wanted == rules::Extreme::max ? hn::Max(a, b) : hn::Min(a, b);
  } else {
    return hn::IfThenElse(beats<Wanted>(a, b), a, b);
  }
}

/// With -0 below +0, for operands that aren't NaN. The two orders of the operands differ only for
/// those zeros, and then only in the sign bit.
template <rules::Extreme Wanted, class V>
HWY_INLINE V extreme_of(V a, V b) {
  const V first = better_of<Wanted>(a, b);
  const V second = better_of<Wanted>(b, a);
  return Wanted == rules::Extreme::max ? hn::And(first, second) : hn::Or(first, second);
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
