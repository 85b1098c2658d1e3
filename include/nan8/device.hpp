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

#include "nan8/device/instructions.hpp"
#include "nan8/device/pack.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8::device {
namespace detail {

using instructions::Floats;
using rules::Format;
using rules::format_of;

constexpr uint32_t in_each_byte(uint64_t byte) { return uint32_t(byte) * 0x01010101U; }

template <class T>
constexpr uint32_t in_each_element(uint64_t bits) {
  return uint32_t(bits) * (sizeof(T) == 2 ? 0x00010001U : 1U);
}

/// The sign bit of each element, as bit 7 of its own byte.
template <class T>
__device__ inline uint32_t sign_bits(Pack<T, 4> x) {
  using instructions::pick_bytes;
  if constexpr (sizeof(T) == 2) {
    return pick_bytes<1, 3, 5, 7>(x.words[0], x.words[1]) & in_each_byte(0x80);
  } else {
    const Pack<bfloat16, 4> tops{{pick_bytes<2, 3, 6, 7>(x.words[0], x.words[1]),
                                  pick_bytes<2, 3, 6, 7>(x.words[2], x.words[3])}};
    return sign_bits(tops);
  }
}

/// What carries a magnitude into its sign bit if it is above `limit`.
template <class T>
constexpr uint32_t headroom(uint64_t limit) {
  return in_each_element<T>(format_of(dtype_of<T>).magnitude_mask() - limit);
}

/// 1 in the byte of each magnitude that is above the limit with this headroom.
template <class T>
__device__ inline uint32_t ones_above(Pack<T, 4> magnitudes, uint32_t headroom) {
  for (uint32_t& word : magnitudes.words) word += headroom;
  return sign_bits(magnitudes) >> 7;
}

template <class T>
__device__ inline float to_float(BitsOf<T> bits) {
  if constexpr (dtype_of<T> == DType::float16) {
    return __half2float(__ushort_as_half(bits));
  } else {
    return __uint_as_float(uint32_t{bits} << (32 - 8 * sizeof(T)));
  }
}

/// `x` must be exact in `T`, unless that is float16.
template <class T>
__device__ inline BitsOf<T> from_float(float x) {
  if constexpr (dtype_of<T> == DType::float16) {
    return __half_as_ushort(__float2half_rn(x));
  } else {
    return BitsOf<T>(__float_as_uint(x) >> (32 - 8 * sizeof(T)));
  }
}

/// For the same bits, a FNUZ code is worth half the OCP code.
template <class Fp8>
inline constexpr instructions::Family family_of =
    format_of(dtype_of<Fp8>).has_negative_zero() ? instructions::Family::ocp
                                                 : instructions::Family::fnuz;

/// Rounds magnitudes that are at most `To`'s largest.
template <class To>
__device__ inline uint32_t encode(Floats x) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr int mantissa_bits = to.mantissa_bits;
  if constexpr (instructions::family == instructions::Family::none) {
    Pack<To, 4> codes{};
    for (int i = 0; i < 4; ++i) {
      codes.set_bits(i,
                     rules::round_magnitude(to, format_of(DType::float32), __float_as_uint(x[i])));
    }
    return codes.words[0];
  } else if constexpr (family_of<To> == instructions::family) {
    return instructions::encode<mantissa_bits>(x);
  } else if constexpr (family_of<To> == instructions::Family::ocp) {
    for (float& value : x) value *= 0.5F;
    return instructions::encode<mantissa_bits>(x);
  } else {
    // Doubling would overflow the top binade, and adding to the exponent would miss the
    // subnormals. So double the part up to 1/2, and add how far the rest's code is above 1/2's.
    constexpr uint32_t half = std::bit_cast<uint32_t>(0.5F);
    Floats low;
    for (int i = 0; i < 4; ++i) {
      low[i] = fminf(fmaxf(2.0F * x[i], 0.0F), 1.0F);  // the clamp is a free modifier
      x[i] = __uint_as_float(max_of(__float_as_uint(x[i]), half));
    }
    return instructions::encode<mantissa_bits>(low) + instructions::encode<mantissa_bits>(x) -
           in_each_byte((to.bias - 2) << mantissa_bits);
  }
}

/// The values of four magnitudes. That of a NaN is unspecified, as is that of the other family's
/// Inf.
template <class From>
__device__ inline Floats decode(uint32_t magnitudes) {
  constexpr Format from = format_of(dtype_of<From>);
  constexpr int mantissa_bits = from.mantissa_bits;
  if constexpr (instructions::family == instructions::Family::none) {
    Floats x;
    for (int i = 0; i < 4; ++i) {
      x[i] = __uint_as_float(
          rules::widen_magnitude(format_of(DType::float32), from, magnitudes >> (8 * i) & 0xff));
    }
    return x;
  } else if constexpr (family_of<From> == instructions::family) {
    return instructions::decode<mantissa_bits>(magnitudes);
  } else if constexpr (family_of<From> == instructions::Family::ocp) {
    Floats x = instructions::decode<mantissa_bits>(magnitudes);
    for (float& value : x) value *= 2.0F;
    return x;
  } else {
    // The top codes aren't numbers in OCP, so the upper half is halved through its exponent.
    const uint32_t is_upper = (magnitudes >> 6) & in_each_byte(1);
    Floats x = instructions::decode<mantissa_bits>(magnitudes - (is_upper << mantissa_bits));
    for (int i = 0; i < 4; ++i) x[i] *= uint8_t(is_upper >> (8 * i)) != 0 ? 1.0F : 0.5F;
    return x;
  }
}

/// Gives four codes the signs of `x`, except for zeros in a format that has no -0.
template <class To, class From>
__device__ inline Pack<To, 4> with_signs(uint32_t codes, Pack<From, 4> x) {
  constexpr bool has_negative_zero = format_of(dtype_of<To>).has_negative_zero();
  const uint32_t takes_sign = has_negative_zero ? ~0U : codes + in_each_byte(0x7f);
  return {{codes | (sign_bits(x) & takes_sign)}};
}

template <class To, class From>
__device__ inline Pack<To, 4> narrow(Pack<From, 4> x, uint32_t finite_headroom) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr Format from = format_of(dtype_of<From>);
  constexpr uint32_t ceiling =
      rules::NarrowingLimits<uint32_t>(to, format_of(DType::float32), Overflow::saturate).ceiling;

  Pack<From, 4> magnitudes = x;
  for (uint32_t& word : magnitudes.words) word &= in_each_element<From>(from.magnitude_mask());
  Floats clamped;
  for (int i = 0; i < 4; ++i) {
    const uint32_t magnitude = __float_as_uint(to_float<From>(magnitudes.bits(i)));
    clamped[i] = __uint_as_float(min_of(magnitude, ceiling));
  }
  uint32_t codes = encode<To>(clamped) + ones_above(magnitudes, finite_headroom);
  if constexpr (to.has_infinity()) {
    codes +=
        ones_above(magnitudes, headroom<From>(from.highest())) * uint32_t(to.nan() - to.highest());
  }
  return with_signs<To>(codes, x);
}

/// Gives each magnitude the sign in bit 7 of its own byte.
template <class T>
__device__ inline Pack<T, 4> with_signs_of_bytes(Pack<T, 4> x, uint32_t bytes) {
  const uint32_t signs = bytes & in_each_byte(0x80);
  if constexpr (sizeof(T) == 2) {
    x.words[0] |= instructions::pick_bytes<4, 0, 4, 1>(signs, 0);
    x.words[1] |= instructions::pick_bytes<4, 2, 4, 3>(signs, 0);
  } else {
    for (int i = 0; i < 4; ++i) x.words[i] |= (signs << (24 - 8 * i)) & 0x80000000;
  }
  return x;
}

template <class To, class From>
__device__ inline Pack<To, 4> widen(Pack<From, 4> x) {
  constexpr Format to = format_of(dtype_of<To>);
  constexpr Format from = format_of(dtype_of<From>);
  const uint32_t magnitudes = x.words[0] & in_each_byte(from.magnitude_mask());
  const Floats values = decode<From>(magnitudes);

  Pack<To, 4> result{};
  for (int i = 0; i < 4; ++i) {
    const auto magnitude = uint8_t(magnitudes >> (8 * i));
    const bool is_nan =
        from.has_negative_zero() ? magnitude > from.highest() : x.bits(i) == from.nan();
    BitsOf<To> bits = from_float<To>(values[i]);
    constexpr bool decodes_inf = family_of<From> == instructions::family;
    if (from.has_infinity() && !decodes_inf && magnitude == from.highest()) bits = to.highest();
    result.set_bits(i, is_nan ? BitsOf<To>(to.nan()) : bits);
  }

  const uint32_t takes_sign = from.has_negative_zero() ? ~0U : magnitudes + in_each_byte(0x7f);
  return with_signs_of_bytes(result, x.words[0] & takes_sign);
}

}  // namespace detail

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
  using Source = std::conditional_t<sizeof(From) == 1, bfloat16, From>;

  __device__ Pack<To, 4> convert(Pack<From, 4> x) const {
    if constexpr (instructions::family == instructions::Family::none || sizeof(To) == 8 ||
                  sizeof(From) == 8) {
      Pack<To, 4> result{};
#pragma unroll
      for (int i = 0; i < 4; ++i) result.set_bits(i, portable_(x.bits(i)));
      return result;
    } else if constexpr (sizeof(To) > 1) {
      return detail::widen<To>(x);
    } else if constexpr (sizeof(From) > 1) {
      return detail::narrow<To>(x, finite_headroom_);
    } else {
      return detail::narrow<To>(detail::widen<Source>(x), finite_headroom_);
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
