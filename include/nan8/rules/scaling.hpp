/// The rules of quantization. Scales and magnitudes are held as float32 bits, which order as their
/// values do. These are the only rules that use float arithmetic, and they need its default mode.
#pragma once

#include <bit>
#include <type_traits>

#include "nan8/rules/convert.hpp"

namespace nan8::rules {

/// float32's format as plain numbers, because device code can't refer to a constant struct.
namespace f32 {
inline constexpr int mantissa_bits = format_of(DType::float32).mantissa_bits;
inline constexpr int bias = format_of(DType::float32).bias;
inline constexpr uint32_t sign = format_of(DType::float32).sign();
inline constexpr uint32_t smallest_normal = format_of(DType::float32).smallest_normal();
inline constexpr uint32_t largest = format_of(DType::float32).largest();
inline constexpr uint32_t infinity = format_of(DType::float32).highest();
inline constexpr uint32_t nan = format_of(DType::float32).nan();
inline constexpr uint32_t mantissa = smallest_normal - 1;
}  // namespace f32

constexpr float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr uint32_t bits_of(float x) { return std::bit_cast<uint32_t>(x); }

/// The float32 that stands in for a float64 input: the nearest, but finite if the input is.
constexpr uint32_t float64_to_float32(uint64_t x) {
  constexpr Format from = format_of(DType::float64);
  const uint64_t magnitude = x & from.magnitude_mask();
  const uint32_t ceiling = magnitude < from.highest() ? f32::largest : f32::nan;
  const uint32_t rounded = bits_of(float(std::bit_cast<double>(magnitude)));
  return min_of(rounded, ceiling) | (uint32_t(x >> 32) & f32::sign);
}

/// Rounds float32 bits to the nearest even bfloat16, which is then their upper half.
constexpr uint32_t round_to_upper_half(uint32_t x) { return x + 0x7fff + (x >> 16 & 1); }

/// The key by which a block's largest finite magnitude, its amax, is found with a signed maximum.
/// It is the magnitude plus an offset that takes the largest finite one to the largest integer, so
/// that Inf and NaN wrap around to negative keys. In bfloat16 the offset is 0080: 0 has the key
/// 0080, the largest value 7F7F has 7FFF, and Inf, 7F80, has 8000. A search starts at `zero`.
template <class T>
struct AmaxKey {
  using Bits = BitsOf<T>;
  using Key = std::make_signed_t<Bits>;

  static constexpr Bits mask = format_of(dtype_of<T>).magnitude_mask();
  static constexpr Key zero = mask - format_of(dtype_of<T>).largest();

  static constexpr Key of(Bits code) { return Key((code & mask) + Bits{zero}); }
};

/// 2^-127: the smallest e8m0 value, and the smallest power of two whose reciprocal is finite.
inline constexpr uint32_t smallest_scale = f32::smallest_normal / 2;

/// Whether elements can be divided by this scale. Multiplying, as dequantize does, takes any.
constexpr bool is_good_scale(uint32_t scale) {
  return smallest_scale <= scale && scale <= f32::largest;
}

/// The value of a stored scale. bfloat16 is float32's upper half, and e8m0 its exponent field.
template <class Scale>
constexpr uint32_t read_scale(BitsOf<Scale> code) {
  if constexpr (dtype_of<Scale> == DType::float8_e8m0fnu) {
    const uint32_t power = max_of(uint32_t{code} << f32::mantissa_bits, smallest_scale);
    return power == f32::infinity ? f32::nan : power;
  } else if constexpr (format_of(dtype_of<Scale>).bias != f32::bias) {
    return widen<uint32_t>(format_of(DType::float32), format_of(dtype_of<Scale>), code);
  } else {
    return uint32_t{code} << (32 - 8 * sizeof(Scale));
  }
}

/// The code of a scale that ChooseScale gave for float32, bfloat16 or e8m0, by the type's width.
template <class Bits>
constexpr Bits stored_scale(uint32_t scale) {
  return Bits(scale >> (sizeof(Bits) == 1 ? f32::mantissa_bits : 32 - 8 * sizeof(Bits)));
}

/// Where the scale in `row` and `column` lies among a matrix's scales in the 32x8 layout. That cuts
/// the matrix into tiles of 32 by 8, in row-major order. In a tile, each four bytes are the scales
/// that one lane of a matrix instruction wants: those of rows r and r + 16 in column c, and then
/// in column c + 4. So (17, 5) is in the word of (1, 1), which starts at 68, and is its last byte.
constexpr int64_t offset_32x8(int64_t row, int64_t column, int64_t padded_columns) {
  const int64_t in_tile = (column & 3) << 6 | (row & 15) << 2 | (column >> 1 & 2) | (row >> 4 & 1);
  return (row & ~31) * padded_columns + (column & ~7) * 32 + in_tile;
}

/// fp4 has no code for a NaN or Inf, so one that isn't to be saturated spoils its block: the scale
/// is NaN, and every code 0. As bits that is the greatest scale, so it survives a measurement in
/// pieces.
constexpr bool spoils_block(uint32_t magnitude, Overflow overflow) {
  return magnitude > (overflow == Overflow::saturate_inf ? f32::infinity : f32::largest);
}

/// A block's scale, from its amax. The scale never falls as the amax rises, so a block may be
/// measured in pieces, and the largest of their scales kept.
struct ChooseScale {
  ScaleRule rule;
  int32_t gives_powers_of_two;
  /// Subtracting floats' bits subtracts their exponents, and borrows one if the first has the
  /// smaller mantissa. So an amax's bits less these have the scale's logarithm in the exponent
  /// field: rounded up for pow2_ceil, with the mantissas ignored for pow2_floor, and after adding
  /// half a unit of the codes' format for pow2_even.
  int32_t subtrahend;
  uint32_t bound;
  uint32_t reciprocal_of_bound;
  uint32_t amax_limit;
  uint32_t min_scale;
  int32_t rounds_to_bfloat16;

  static constexpr uint32_t largest_bfloat16 = f32::largest & 0xffff0000;

  /// A subnormal is normalized by converting its bits, as an integer, to float. That multiplies it
  /// by 2^149, which subtracting this from the result's bits undoes.
  static constexpr int32_t subnormal_lift = (f32::bias + f32::mantissa_bits - 1)
                                            << f32::mantissa_bits;

  constexpr uint32_t operator()(uint32_t amax) const {
    const uint32_t a = min_of(amax, amax_limit);
    uint32_t scale = bits_of(as_float(a) * as_float(reciprocal_of_bound));
    if (rule == ScaleRule::exact) scale = bits_of(as_float(a) / as_float(bound));
    if (gives_powers_of_two) {
      const int32_t normalized = a >= f32::smallest_normal
                                     ? int32_t(a)
                                     : int32_t(bits_of(float(max_of(a, 1U)))) - subnormal_lift;
      const int32_t exponent = ((normalized - subtrahend) >> f32::mantissa_bits) + f32::bias;
      scale = uint32_t(min_of(max_of(exponent, 0), 2 * f32::bias)) << f32::mantissa_bits;
    }
    return storable(scale);
  }

  /// The scale of a block of zeros, with no float arithmetic.
  constexpr uint32_t of_zeros() const { return storable(0); }

 private:
  constexpr uint32_t storable(uint32_t scale) const {
    scale = min_of(max_of(scale, min_scale), f32::largest);
    if (rounds_to_bfloat16 == 0) [[likely]]
      return scale;
    return round_to_upper_half(min_of(scale, largest_bfloat16)) & 0xffff0000;
  }
};

/// The float32 nearest to 1 / `x`, for a value of fp8 or fp4. It is worked out in integers, since
/// the caller may have set another rounding mode.
constexpr uint32_t reciprocal_of(uint32_t x) {
  const uint64_t significand = (x & f32::mantissa) + f32::smallest_normal;
  const uint64_t one = uint64_t{2} << (2 * f32::mantissa_bits);
  const uint32_t exponent = 2 * f32::bias - 2 - (x >> f32::mantissa_bits);
  return (exponent << f32::mantissa_bits) + uint32_t((one + significand / 2) / significand);
}

/// The rule for codes of the format `to`, with no `amax_limit` and the default `min_scale`. A
/// `bound` of 0 means the format's largest value.
constexpr ChooseScale scale_chooser(const Format& to, DType scale_type,
                                    ScaleRule rule = ScaleRule::by_scale_type, uint32_t bound = 0) {
  using enum ScaleRule;
  const bool is_e8m0 = scale_type == DType::float8_e8m0fnu;
  if (rule == by_scale_type) rule = to.bits == 4 ? pow2_even : is_e8m0 ? pow2_ceil : exact;
  if (bound == 0) bound = widen_magnitude(format_of(DType::float32), to, uint32_t(to.largest()));
  const uint32_t half_unit = f32::smallest_normal >> (to.mantissa_bits + 1);
  const uint32_t power = (bound & ~f32::mantissa) - (rule == pow2_even ? half_unit : 0);
  return {.rule = rule,
          .gives_powers_of_two = rule != exact && rule != reciprocal,
          .subtrahend = int32_t(rule == pow2_ceil ? bound - f32::mantissa : power),
          .bound = bound,
          .reciprocal_of_bound = reciprocal_of(bound),
          .amax_limit = f32::largest,
          .min_scale = is_e8m0 ? smallest_scale : f32::smallest_normal,
          .rounds_to_bfloat16 = scale_type == DType::bfloat16};
}

/// Where dequantizing to `To` saturates.
template <class To>
inline constexpr uint32_t largest_dequantized =
    sizeof(To) > 2 ? f32::largest
                   : widen_magnitude(format_of(DType::float32), format_of(dtype_of<To>),
                                     uint32_t(format_of(dtype_of<To>).largest()));

/// A code's value `q` times any scale. It saturates at `largest` if both are finite.
constexpr uint32_t dequantize(uint32_t q, uint32_t scale, uint32_t largest) {
  const uint32_t product = bits_of(as_float(q) * as_float(scale));
  const uint32_t magnitude = product & ~f32::sign;
  if (magnitude > f32::infinity) return f32::nan;
  const bool are_finite = max_of(q & ~f32::sign, scale & ~f32::sign) < f32::infinity;
  return are_finite ? (product & f32::sign) | min_of(magnitude, largest) : product;
}

/// The same bits are worth half as much in FNUZ, where the code of -0 is the NaN.
struct ToFnuz {
  Classify<uint8_t> is_finite;
  uint8_t negative_zero;

  constexpr explicit ToFnuz(const Format& from)
      : is_finite(from, Class::finite), negative_zero(uint8_t(from.sign())) {}

  constexpr uint8_t operator()(uint8_t code) const {
    if (!is_finite(code)) return negative_zero;
    return code == negative_zero ? 0 : code;
  }
};

/// Twice a stored scale. Inf and NaN stay as they are, and a result that overflows is NaN.
template <class Bits>
struct DoubleScale {
  /// e8m0, the one scale type of a byte, is all exponent: it has no sign, zero or subnormals.
  static constexpr bool is_e8m0 = sizeof(Bits) == 1;

  Bits magnitude_mask = 0xff;
  Bits binade = 1;  ///< what a code gains as its exponent rises by one
  Bits largest = 0xfe;
  Bits nan = 0xff;

  constexpr explicit DoubleScale(const Format& format) {
    if constexpr (!is_e8m0) {
      magnitude_mask = Bits(format.magnitude_mask());
      binade = Bits(format.smallest_normal());
      largest = Bits(format.largest());
      nan = Bits(format.nan());
    }
  }

  constexpr bool overflows(Bits code) const {
    const Bits magnitude = code & magnitude_mask;
    return largest - binade < magnitude && magnitude <= largest;
  }

  constexpr Bits operator()(Bits code) const {
    const Bits magnitude = code & magnitude_mask;
    if (magnitude > largest) return code;
    return overflows(code) ? nan : Bits(code + (is_e8m0 ? binade : min_of(magnitude, binade)));
  }
};

}  // namespace nan8::rules
