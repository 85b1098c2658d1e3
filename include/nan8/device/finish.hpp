/// Turns four rounded magnitudes into codes. Part of nan8/device.hpp.
#pragma once

#include "nan8/device/words.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8::device::detail {

template <class T>
__device__ inline Pack<T, 4> magnitudes_of(Pack<T, 4> x) {
  constexpr uint32_t mask = in_each_element<T>(format_of(dtype_of<T>).magnitude_mask());
  for (uint32_t& word : x.words) word &= mask;
  return x;
}

/// The most significant 16 bits of each element.
template <class T>
__device__ inline Pack<uint16_t, 4> top_halves(Pack<T, 4> x) {
  if constexpr (sizeof(T) == 2) {
    return {{x.words[0], x.words[1]}};
  } else {
    return {{instructions::pick_bytes<2, 3, 6, 7>(x.words[0], x.words[1]),
             instructions::pick_bytes<2, 3, 6, 7>(x.words[2], x.words[3])}};
  }
}

/// The last step of a narrowing that rounds before it clamps: overflow, NaN and signs. Only the
/// width of `To` matters, since the format is data.
///
/// A rounded magnitude is cut down to `cap_`. Under the policy `nan` that is the code after the
/// largest, which means overflow. Under the others it is the largest, and one is added for the
/// inputs that don't saturate.
template <class To, class From>
class Finish {
 public:
  constexpr Finish(const Format& to, Overflow overflow)
      : cap_(in_each_element<uint16_t>(to.largest() + (overflow == Overflow::nan ? 1 : 0))),
        saturating_headroom_(overflow == Overflow::nan        ? 0
                             : overflow == Overflow::saturate ? finite_headroom
                                                              : infinite_headroom),
        quiet_bits_(in_each_element<To>(to.nan() - (to.largest() + 1))),
        sign_addend_(in_each_element<To>(to.sign() - (to.has_negative_zero() ? 0 : 1))) {}

  /// `rounded` holds the magnitudes of `x`, as if the format's exponent had no limit. That of a NaN
  /// or an Inf may be anything above the largest.
  __device__ Pack<To, 4> operator()(Pack<uint16_t, 4> rounded, Pack<From, 4> x) const {
    for (uint32_t& word : rounded.words) word = instructions::min_of_halves(word, cap_);
    if constexpr (sizeof(To) == 1) {
      rounded.words[0] = instructions::pick_bytes<0, 2, 4, 6>(rounded.words[0], rounded.words[1]);
    }
    const Pack<To, 4> overflows = carries(magnitudes_of(x), saturating_headroom_);
    const Pack<To, 4> nans = carries(magnitudes_of(x), infinite_headroom);
    const Pack<To, 4> signs = carries(x, 0);
    Pack<To, 4> codes;
    for (int w = 0; w < codes.word_count; ++w) {
      const uint32_t code = rounded.words[w] + (overflows.words[w] >> top_bit & low_bits) +
                            (nans.words[w] >> quiet_shift & quiet_bits_);
      // The sum reaches the top bit unless the code is a zero that can't have a sign.
      const uint32_t takes_sign = sizeof(To) == 1 ? code + sign_addend_ : ~0U;
      codes.words[w] = code | (signs.words[w] & takes_sign & low_bits << top_bit);
    }
    return codes;
  }

 private:
  static constexpr int top_bit = 8 * sizeof(To) - 1;
  static constexpr uint32_t low_bits = in_each_element<To>(1);
  static constexpr uint32_t finite_headroom = headroom<From>(format_of(dtype_of<From>).largest());
  static constexpr uint32_t infinite_headroom = headroom<From>(format_of(dtype_of<From>).highest());

  /// From the top bit to the one that tells NaN from Inf. Of the fp8 formats only e5m2 has that.
  static constexpr int quiet_shift =
      top_bit + 1 - format_of(sizeof(To) == 1 ? DType::float8_e5m2 : dtype_of<To>).mantissa_bits;

  /// The top bit of each result is that of the element plus `headroom`. The others are garbage.
  static __device__ Pack<To, 4> carries(Pack<From, 4> x, uint32_t headroom) {
    for (uint32_t& word : x.words) word += headroom;
    if constexpr (sizeof(To) == 1) {
      return {{top_bytes(x)}};
    } else {
      const Pack<uint16_t, 4> halves = top_halves(x);
      return {{halves.words[0], halves.words[1]}};
    }
  }

  uint32_t cap_;
  uint32_t saturating_headroom_;  ///< of the largest input that saturates
  uint32_t quiet_bits_;
  uint32_t sign_addend_;
};

}  // namespace nan8::device::detail
