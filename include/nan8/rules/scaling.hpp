/// The rules of quantization. Scales and magnitudes are held as float32 bits, which order as their
/// values do. These are the only rules that use float arithmetic, and they need its default mode.
#pragma once

#include <bit>

#include "nan8/rules/convert.hpp"

namespace nan8::rules {

/// Plain numbers, because device code can't refer to a constant struct.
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

/// 2^-127: the smallest e8m0 value, and the smallest power of two whose reciprocal is finite.
inline constexpr uint32_t smallest_scale = f32::smallest_normal / 2;

constexpr bool is_good_scale(uint32_t scale) {
  return smallest_scale <= scale && scale <= f32::largest;
}

/// A scale is stored as float32, or as e8m0, which is float32's exponent field alone.
constexpr uint32_t read_scale(uint32_t stored) { return stored; }
constexpr uint32_t read_scale(uint8_t stored) {
  return max_of(uint32_t{stored} << f32::mantissa_bits, smallest_scale);
}

template <class Stored>
constexpr Stored stored_scale(uint32_t scale) {
  return Stored(sizeof(Stored) == 1 ? scale >> f32::mantissa_bits : scale);
}

/// A block's scale, from its largest finite magnitude. It never falls as that rises, so a block may
/// be measured in pieces, and the largest of their scales kept.
struct ChooseScale {
  ScaleRule rule;
  uint32_t bound;
  uint32_t amax_limit;
  uint32_t min_scale;

  /// A magnitude's bits less these have the scale's logarithm in their exponent field.
  constexpr int32_t subtrahend() const {
    return int32_t(rule == ScaleRule::pow2_ceil ? bound - f32::mantissa : bound & ~f32::mantissa);
  }

  /// What converting a subnormal's bits, as an integer, adds to its exponent field.
  static constexpr int32_t subnormal_lift = (f32::bias + f32::mantissa_bits - 1)
                                            << f32::mantissa_bits;

  constexpr uint32_t operator()(uint32_t amax) const {
    const uint32_t a = min_of(amax, amax_limit);
    uint32_t scale = 0;
    if (rule == ScaleRule::exact) {
      scale = min_of(bits_of(as_float(a) / as_float(bound)), f32::largest);
    } else {
      const int32_t normalized = a >= f32::smallest_normal
                                     ? int32_t(a)
                                     : int32_t(bits_of(float(max_of(a, 1U)))) - subnormal_lift;
      const int32_t exponent = ((normalized - subtrahend()) >> f32::mantissa_bits) + f32::bias;
      scale = uint32_t(min_of(max_of(exponent, 0), 2 * f32::bias)) << f32::mantissa_bits;
    }
    return max_of(scale, min_scale);
  }
};

/// What is cast to fp8 for an element `x` whose magnitude became `scaled`.
struct ClampScaled {
  uint32_t ceiling;
  uint32_t last_clamped;  ///< the magnitudes above this are cast unscaled

  constexpr ClampScaled(uint32_t bound, Overflow overflow)
      : ceiling(overflow == Overflow::nan ? f32::infinity : bound),
        last_clamped(f32::largest + (overflow == Overflow::saturate_inf ? 1 : 0)) {}

  constexpr uint32_t operator()(uint32_t x, uint32_t scaled) const {
    return (x & ~f32::sign) > last_clamped ? x : (x & f32::sign) | min_of(scaled, ceiling);
  }
};

/// Where dequantizing to `To` saturates.
template <class To>
inline constexpr uint32_t largest_dequantized =
    sizeof(To) > 2 ? f32::largest
                   : widen_magnitude(format_of(DType::float32), format_of(dtype_of<To>),
                                     uint32_t(format_of(dtype_of<To>).largest()));

/// A code's value `q` times its scale, saturating at `largest` unless `q` is infinite.
constexpr uint32_t dequantize(uint32_t q, float scale, uint32_t largest) {
  const uint32_t magnitude = q & ~f32::sign;
  const uint32_t product = bits_of(as_float(magnitude) * scale);
  if (product > f32::infinity) return f32::nan;
  return (q & f32::sign) | min_of(product, max_of(magnitude, largest));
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

/// Twice a stored scale, or NaN if either is bad.
template <class Stored>
struct DoubleScale {
  constexpr Stored operator()(Stored stored) const {
    const uint32_t scale = read_scale(stored);
    const uint32_t doubled = scale + min_of(scale, f32::smallest_normal);
    return stored_scale<Stored>(is_good_scale(scale) && is_good_scale(doubled) ? doubled
                                                                               : f32::nan);
  }
};

}  // namespace nan8::rules
