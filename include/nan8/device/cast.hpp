/// Casts that round to nearest even. Part of nan8/device.hpp.
#pragma once

#include <cmath>

#include "nan8/device/narrow.hpp"
#include "nan8/device/sixteen_bits.hpp"
#include "nan8/device/widen.hpp"

namespace nan8::device {

/// A conversion with its policy worked out. Make it once, on the host or outside the loop.
template <class To, class From>
class Cast {
 public:
  constexpr explicit Cast(Overflow overflow = Overflow::saturate)
      : portable_(overflow), finish_(make_finish(overflow)) {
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

  static constexpr bool narrows_to_16_bits =
      sizeof(To) == 2 && (sizeof(From) == 2 || sizeof(From) == 4) && rules::Cast<To, From>::narrows;

  struct Unused {};

  static constexpr auto make_finish([[maybe_unused]] Overflow overflow) {
    if constexpr (narrows_to_16_bits) {
      return detail::Finish<To, From>(rules::format_of(dtype_of<To>), overflow);
    } else {
      return Unused{};
    }
  }

  __device__ Pack<To, 4> convert(Pack<From, 4> x) const {
    constexpr bool is_e8m0 = dtype_of<From> == DType::float8_e8m0fnu;
    constexpr bool has_fp8 = sizeof(To) == 1 || (sizeof(From) == 1 && !is_e8m0);
    if constexpr (narrows_to_16_bits) {
      return finish_(detail::round_magnitudes<To>(x), x);
    } else if constexpr (dtype_of<To> == DType::float32 && dtype_of<From> == DType::float16) {
      return detail::widen_float16<To>(x);
    } else if constexpr (instructions::family == instructions::Family::none || !has_fp8 ||
                         sizeof(To) == 8 || sizeof(From) == 8) {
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
  std::conditional_t<narrows_to_16_bits, detail::Finish<To, From>, Unused> finish_;
};

template <class To, class From, int N>
__device__ inline Pack<To, N> cast(Pack<From, N> x, Overflow overflow = Overflow::saturate) {
  return Cast<To, From>(overflow)(x);
}

}  // namespace nan8::device
