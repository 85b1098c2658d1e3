/// nan8's fp8 conversions for your own kernels, with the bytes of nan8_cast on every GPU:
///
///   const auto four = nan8::device::Pack<float, 4>::of(a, b, c, d);
///   out[i] = nan8::device::cast<nan8::float8_e4m3fn>(four).words[0];
///
/// Where the chip has cvt instructions, they serve both format families. They only ever see a
/// magnitude that has been clamped into range. Signs, overflow and NaN, on which chips disagree,
/// are written afterwards, four bytes at a time. nvcc needs --expt-relaxed-constexpr.
#pragma once

#include <cmath>

#include "nan8/device/narrow.hpp"
#include "nan8/device/widen.hpp"

namespace nan8::device {

/// A conversion with its policy worked out. Make it once, on the host or outside the loop.
template <class To, class From>
class Cast {
 public:
  constexpr explicit Cast(Overflow overflow = Overflow::saturate) : portable_(overflow) {
    if constexpr (sizeof(To) == 1 && sizeof(From) <= 4) {
      constexpr rules::Format to = rules::format_of(dtype_of<To>);
      constexpr rules::Format from = rules::format_of(dtype_of<Source>);
      finite_headroom_ = detail::headroom<Source>(
          rules::NarrowingLimits<uint32_t>(to, from, overflow).last_finite);
    }
  }

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> x) const {
    Pack<To, N> result{};
#pragma unroll
    for (int i = 0; i < N / 4; ++i) result.set_quad(i, convert(x.quad(i)));
    return result;
  }

 private:
  /// What a narrowing starts from. bfloat16 holds every one-byte float exactly.
  using Source = std::conditional_t<sizeof(From) == 1, bfloat16, From>;

  __device__ Pack<To, 4> convert(Pack<From, 4> x) const {
    constexpr bool is_e8m0 = dtype_of<From> == DType::float8_e8m0fnu;
    if constexpr (instructions::family == instructions::Family::none || sizeof(To) == 8 ||
                  sizeof(From) == 8 || (is_e8m0 && sizeof(To) > 1)) {
      Pack<To, 4> result{};
#pragma unroll
      for (int i = 0; i < 4; ++i) result.set_bits(i, portable_(x.bits(i)));
      return result;
    } else if constexpr (sizeof(To) > 1) {
      return detail::widen<To>(x);
    } else if constexpr (sizeof(From) > 1) {
      return detail::narrow<To>(x, finite_headroom_);
    } else {
      return detail::narrow<To>(Cast<Source, From>()(x), finite_headroom_);
    }
  }

  rules::Cast<To, From> portable_;
  uint32_t finite_headroom_ = 0;
};

template <class To, class From, int N>
__device__ inline Pack<To, N> cast(Pack<From, N> x, Overflow overflow = Overflow::saturate) {
  return Cast<To, From>(overflow)(x);
}

}  // namespace nan8::device
