/// nan8's rules for single values: `constexpr`, for host and device code, with the kernels' bytes.
/// nan8.h states the corners. nvcc needs --expt-relaxed-constexpr.
#pragma once

#include "nan8/rules/classify.hpp"
#include "nan8/rules/convert.hpp"
#include "nan8/rules/ordering.hpp"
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

}  // namespace detail

template <Element To, Element From>
[[gnu::always_inline]] constexpr To cast(const From& x, Overflow overflow = Overflow::saturate) {
  return from_bits<To>(rules::Cast<To, From>(overflow)(to_bits(x)));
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
