/// maximum, minimum and clamp between arrays of up to 32 bits, as the hardware's min and max
/// instructions with a guard where they fall short.
///
/// Each kind of type has a class that works on all the elements of a word at once. Its `pick` gives
/// the winners of two words, and its `guard` then takes the result and the operands, and writes
/// nan8's NaN wherever the result should be NaN.
#pragma once

#include <cmath>

#include "hip/elementwise/word_test.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8::gpu_backend {

using device::detail::in_each_byte;
using device::detail::select_bits;

/// The float32 instructions order the zeros and drop a quiet NaN. So to propagate, a NaN operand
/// has to be noticed apart. To ignore, a signalling NaN has to be quieted first, or it gives NaN.
template <bool IgnoresNan>
struct Float32Words {
  using Bits = uint32_t;

  template <rules::Extreme Wanted>
  __device__ uint32_t pick(uint32_t a, uint32_t b) const {
    return __float_as_uint(Wanted == rules::Extreme::max ? fmaxf(operand(a), operand(b))
                                                         : fminf(operand(a), operand(b)));
  }

  template <class... Words>
  __device__ uint32_t guard(uint32_t result, Words... operands) const {
    constexpr auto nan = uint32_t(rules::format_of(DType::float32).nan());
    return (IgnoresNan ? is_nan(result) : (is_nan(operands) || ...)) ? uint32_t{nan} : result;
  }

 private:
  static __device__ bool is_nan(uint32_t x) { return __builtin_isnan(__uint_as_float(x)); }

  static __device__ float operand(uint32_t x) {
#ifndef NAN8_CUDA  // NVIDIA's instructions drop a signalling NaN too
    if constexpr (IgnoresNan) return __builtin_canonicalizef(__uint_as_float(x));
#endif
    return __uint_as_float(x);
  }
};

/// CDNA has no min or max for bfloat16, and its packed ones for float16 would need as long a guard
/// as this. So both use the packed integer instructions. Read as signed integers, two floats
/// compare as their values do, unless both are negative, when the order is reversed.
template <bool IgnoresNan>
class HalfWords {
 public:
  using Bits = uint16_t;

  constexpr explicit HalfWords(const rules::Format& format)
      : nan_headroom_(halves::both(uint16_t(format.magnitude_mask() - format.highest()))),
        nan_(halves::both(uint16_t(format.nan()))) {}

  template <rules::Extreme Wanted>
  __device__ uint32_t pick(uint32_t a, uint32_t b) const {
    const uint32_t high = halves::max_signed(a, b);
    const uint32_t low = halves::min_signed(a, b);
    const uint32_t both_negative = masks_of_halves(high);
    const uint32_t winner = Wanted == rules::Extreme::max ? select_bits(both_negative, low, high)
                                                          : select_bits(both_negative, high, low);
    if constexpr (!IgnoresNan) return winner;
    return select_bits(nans_in(magnitudes(b)), a, select_bits(nans_in(magnitudes(a)), b, winner));
  }

  template <class... Words>
  __device__ uint32_t guard(uint32_t result, Words... operands) const {
    return select_bits(nans_in(IgnoresNan ? magnitudes(result) : magnitudes(operands...)), nan_,
                       result);
  }

 private:
  /// The greatest magnitude in each half.
  template <class... Words>
  static __device__ uint32_t magnitudes(uint32_t first, Words... more) {
    uint32_t greatest = first & halves::both(0x7fff);
    ((greatest = halves::max_unsigned(greatest, magnitudes(more))), ...);
    return greatest;
  }

  /// All ones in each half that is a NaN's magnitude.
  __device__ uint32_t nans_in(uint32_t magnitudes) const {
    return masks_of_halves(magnitudes + nan_headroom_);
  }

  uint32_t nan_headroom_;  // carries a NaN's magnitude into the sign bit
  uint32_t nan_;
};

/// For integers of 16 or 32 bits. Flipping the top bit lets signed instructions order unsigned
/// ones.
template <class T>
class IntegerWords {
 public:
  using Bits = T;

  constexpr explicit IntegerWords(const rules::Format& format)
      : flip_(device::detail::in_each_element<T>(format.sign() ^ format.lowest())) {}

  template <rules::Extreme Wanted>
  __device__ uint32_t pick(uint32_t a, uint32_t b) const {
    const uint32_t flip = Wanted == rules::Extreme::max ? flip_ : ~flip_;
    a ^= flip;
    b ^= flip;
    return (sizeof(T) == 2 ? halves::max_signed(a, b) : max_of(int32_t(a), int32_t(b))) ^ flip;
  }

  template <class... Words>
  __device__ uint32_t guard(uint32_t result, Words...) const {
    return result;
  }

 private:
  uint32_t flip_;
};

/// For every type of one byte. No instruction compares bytes, so each code goes in a half of its
/// own, below its rules::Ordering key. The greater half then brings the winning code with it.
class ByteWords {
 public:
  using Bits = uint8_t;

  constexpr ByteWords(const rules::Format& format, NanPolicy nan)
      : orderings_{Keys({format, rules::Extreme::max, nan}),
                   Keys({format, rules::Extreme::min, nan})},
        nans_(format, rules::Class::nan),
        nan_(in_each_byte(uint8_t(format.nan()))) {}

  template <rules::Extreme Wanted>
  __device__ uint32_t pick(uint32_t a, uint32_t b) const {
    const auto [a_even, a_odd] = orderings_[int(Wanted)].above_codes(a);
    const auto [b_even, b_odd] = orderings_[int(Wanted)].above_codes(b);
    return device::instructions::pick_bytes<0, 4, 2, 6>(halves::max_signed(a_even, b_even),
                                                        halves::max_signed(a_odd, b_odd));
  }

  template <class... Words>
  __device__ uint32_t guard(uint32_t result, Words...) const {
    return select_bits(nans_.element_masks(result), nan_, result);
  }

 private:
  /// Ordering::raw_key of four codes. Reflecting a code inverts its low seven bits, and for FNUZ,
  /// whose mirror is one higher, then adds one.
  class Keys {
   public:
    constexpr explicit Keys(const rules::Order& order) {
      const rules::Ordering<uint8_t> ordering(order);
      pivot_headroom_ = in_each_byte(0xff - ordering.pivot);
      mirror_excess_ = in_each_byte(ordering.mirror == 0x80 ? 1 : 0);
      flip_ = in_each_byte(ordering.flip);
      turn_ = halves::both(uint16_t(ordering.turn << 8));
    }

    /// The halves for the even bytes, and those for the odd ones.
    __device__ std::array<uint32_t, 2> above_codes(uint32_t codes) const {
      using device::instructions::pick_bytes;
      const uint32_t reflects =
          ((codes & in_each_byte(0x7f)) + pivot_headroom_) & codes & in_each_byte(0x80);
      const uint32_t ones = reflects >> 7;
      const uint32_t keys = ((codes ^ (reflects - ones)) + (ones & mirror_excess_)) ^ flip_;
      return {halves::add(pick_bytes<0, 4, 2, 6>(codes, keys), turn_),
              halves::add(pick_bytes<1, 5, 3, 7>(codes, keys), turn_)};
    }

   private:
    uint32_t pivot_headroom_ = 0;  // carries into bit 7 from the low bits of codes above the pivot
    uint32_t mirror_excess_ = 0;
    uint32_t flip_ = 0;
    uint32_t turn_ = 0;
  };

  Keys orderings_[2];
  WordTest<uint8_t> nans_;
  uint32_t nan_;
};

template <class Words, rules::Extreme Wanted>
struct PickWords {
  Words words;

  template <class P>
  __device__ P operator()(P a, P b) const {
    P result;
#pragma unroll
    for (int w = 0; w < P::word_count; ++w) {
      const uint32_t winner = words.template pick<Wanted>(a.words[w], b.words[w]);
      result.words[w] = words.guard(winner, a.words[w], b.words[w]);
    }
    return result;
  }
};

template <class Words>
struct ClampWords {
  Words words;

  template <class P>
  __device__ P operator()(P x, P lo, P hi) const {
    P result;
#pragma unroll
    for (int w = 0; w < P::word_count; ++w) {
      const uint32_t raised = words.template pick<rules::Extreme::max>(x.words[w], lo.words[w]);
      const uint32_t clamped = words.template pick<rules::Extreme::min>(raised, hi.words[w]);
      result.words[w] = words.guard(clamped, x.words[w], lo.words[w], hi.words[w]);
    }
    return result;
  }
};

}  // namespace nan8::gpu_backend
