/// nan8's rules for single values: `constexpr`, for host and device code, with the kernels' bytes.
/// nan8.h states the corners. nvcc needs --expt-relaxed-constexpr.
#pragma once

#include <array>

#include "nan8/rules/classify.hpp"
#include "nan8/rules/convert.hpp"
#include "nan8/rules/ordering.hpp"
#include "nan8/rules/stochastic.hpp"
#include "nan8/types.hpp"

namespace nan8::scalar {

// Under -ffast-math, Clang assumes that a float is finite if it is passed to a function by value,
// or returned from one. Hence the references, the forced inlining, and no std::bit_cast.

template <Element T>
constexpr BitsOf<T> to_bits(const T& x) {
  return __builtin_bit_cast(BitsOf<T>, x);
}

template <Element T>
[[gnu::always_inline]] constexpr T from_bits(BitsOf<T> bits) {
  return __builtin_bit_cast(T, bits);
}

namespace detail {

template <class T>
constexpr rules::Order order(rules::Extreme extreme, NanPolicy nan) {
  return {rules::format_of(dtype_of<T>), extreme, nan};
}

template <class T>
[[gnu::always_inline]] constexpr T pick(const T& a, const T& b, const rules::Order& order) {
  const rules::Quiet<BitsOf<T>> quiet(order.format);
  return from_bits<T>(quiet(rules::Pick<BitsOf<T>>(order)(to_bits(a), to_bits(b))));
}

template <class T>
constexpr bool is(rules::Class wanted, const T& x) {
  return rules::Classify<BitsOf<T>>(rules::format_of(dtype_of<T>), wanted)(to_bits(x));
}

/// The fp4 code nearest to a float32 or a float64.
template <class Wide>
constexpr uint32_t fp4_code(BitsOf<Wide> x) {
  constexpr rules::Format to = rules::format_of(DType::float4_e2m1fn_x2);
  constexpr rules::Format from = rules::format_of(dtype_of<Wide>);
  return rules::narrow<BitsOf<Wide>>(to, from, x, {to, from, Overflow::saturate});
}

}  // namespace detail

/// The 16 random bits that stochastic rounding takes.
struct Noise {
  uint16_t bits;
};

/// Those that the library gives the element at a row-major position.
constexpr Noise noise_at(uint64_t position, uint64_t seed, uint64_t step = 0) {
  return {rules::Philox{seed, step}.noise_at(position)};
}

template <Element To, Element From>
[[gnu::always_inline]] constexpr To cast(const From& x, Overflow overflow = Overflow::saturate) {
  return from_bits<To>(rules::Cast<To, From>(overflow)(to_bits(x)));
}

/// Rounds a float32, float16 or bfloat16 stochastically.
template <Element To, Element From>
[[gnu::always_inline]] constexpr To cast(const From& x, Noise noise,
                                         Overflow overflow = Overflow::saturate) {
  return from_bits<To>(rules::StochasticCast<To, From>{overflow}(to_bits(x), noise.bits));
}

/// Rounds two scaled values to fp4, the first into the low nibble. fp4 has no Inf or NaN, so those
/// saturate like the rest, and the caller has to record them in the block's scale.
template <Element From>
constexpr float4_e2m1fn_x2 to_fp4(const From& first, const From& second) {
  using Wide = std::conditional_t<sizeof(From) == 8, double, float>;
  const rules::Cast<Wide, From> widen(Overflow::saturate);
  return {uint8_t(detail::fp4_code<Wide>(widen(to_bits(first))) |
                  detail::fp4_code<Wide>(widen(to_bits(second))) << 4)};
}

/// The same, but stochastically.
template <Element From>
constexpr float4_e2m1fn_x2 to_fp4(const From& first, const From& second, Noise first_noise,
                                  Noise second_noise) {
  static_assert(rules::can_round_stochastically(rules::format_of(dtype_of<From>)),
                "stochastic rounding takes float32, float16 or bfloat16");
  const auto code = [](const From& x, Noise noise) {
    const uint32_t wide = rules::Cast<float, From>(Overflow::saturate)(to_bits(x));
    return detail::fp4_code<float>(
        rules::round_stochastically(rules::format_of(DType::float4_e2m1fn_x2), wide, noise.bits));
  };
  return {uint8_t(code(first, first_noise) | code(second, second_noise) << 4)};
}

/// The values of the low nibble and of the high one, which every float type holds exactly.
template <Element To>
constexpr std::array<To, 2> from_fp4(float4_e2m1fn_x2 pair) {
  const auto value = [](uint32_t code) {
    const uint32_t wide = rules::widen(rules::format_of(DType::float32),
                                       rules::format_of(DType::float4_e2m1fn_x2), code);
    return from_bits<To>(rules::Cast<To, float>(Overflow::saturate)(wide));
  };
  return {value(pair.bits & 0xf), value(pair.bits >> 4)};
}

template <Element T>
[[gnu::always_inline]] constexpr T maximum(const T& a, const T& b,
                                           NanPolicy nan = NanPolicy::propagate) {
  return detail::pick(a, b, detail::order<T>(rules::Extreme::max, nan));
}

template <Element T>
[[gnu::always_inline]] constexpr T minimum(const T& a, const T& b,
                                           NanPolicy nan = NanPolicy::propagate) {
  return detail::pick(a, b, detail::order<T>(rules::Extreme::min, nan));
}

template <Element T>
[[gnu::always_inline]] constexpr T clamp(const T& x, const T& lo, const T& hi,
                                         NanPolicy nan = NanPolicy::propagate) {
  return scalar::minimum(scalar::maximum(x, lo, nan), hi, nan);
}

/// The value to start a fold of `maximum` from: NaN under `ignore`, and else the lowest value.
template <Element T>
[[gnu::always_inline]] constexpr T maximum_identity(NanPolicy nan = NanPolicy::propagate) {
  return from_bits<T>(BitsOf<T>(detail::order<T>(rules::Extreme::max, nan).identity()));
}

template <Element T>
[[gnu::always_inline]] constexpr T minimum_identity(NanPolicy nan = NanPolicy::propagate) {
  return from_bits<T>(BitsOf<T>(detail::order<T>(rules::Extreme::min, nan).identity()));
}

/// Whether `later` replaces `earlier` as the winner of an argmax.
template <Element T>
constexpr bool argmax_prefers(const T& later, const T& earlier,
                              NanPolicy nan = NanPolicy::propagate) {
  const rules::Ordering<BitsOf<T>> ordering(
      {rules::format_of(dtype_of<T>), rules::Extreme::max, nan, rules::Zeros::equal});
  return ordering.key(to_bits(later)) > ordering.key(to_bits(earlier));
}

template <Element T>
constexpr bool argmin_prefers(const T& later, const T& earlier,
                              NanPolicy nan = NanPolicy::propagate) {
  const rules::Ordering<BitsOf<T>> ordering(
      {rules::format_of(dtype_of<T>), rules::Extreme::min, nan, rules::Zeros::equal});
  return ordering.key(to_bits(later)) > ordering.key(to_bits(earlier));
}

template <Element T>
constexpr bool isnan(const T& x) {
  return detail::is(rules::Class::nan, x);
}

template <Element T>
constexpr bool isinf(const T& x) {
  return detail::is(rules::Class::infinite, x);
}

template <Element T>
constexpr bool isfinite(const T& x) {
  return detail::is(rules::Class::finite, x);
}

}  // namespace nan8::scalar
