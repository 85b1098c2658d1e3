/// Telling NaN, Inf and finite values apart by their bits, which no compiler flag can fold away.
#pragma once

#include "nan8/rules/format.hpp"

namespace nan8::rules {

enum class Class : uint8_t { nan, infinite, finite };

/// Tests whether a code is in a class. In every format, the codes of a class are consecutive once
/// the sign has been masked off: float16's NaNs are 7C01 to 7FFF. The range may wrap around, as the
/// finite FNUZ codes do, from 81 through 00 to 7F. So one unsigned comparison serves all types.
template <class Bits>
struct Classify {
  Bits mask = 0;
  Bits first = 1;  // with no mask, nothing matches
  Bits span = 0;

  constexpr Classify(const Format& format, Class wanted) {
    if (!format.has_nan()) {
      if (wanted == Class::finite) match(0, 0, 0);
    } else if (format.encoding == Encoding::zero_nan) {
      if (wanted == Class::nan) match(format.all_bits(), format.nan(), format.nan());
      if (wanted == Class::finite) match(format.all_bits(), format.nan() + 1, format.nan() - 1);
    } else {
      const uint64_t magnitude = format.magnitude_mask();
      if (wanted == Class::nan) match(magnitude, format.highest() + 1, magnitude);
      if (wanted == Class::finite) match(magnitude, 0, format.largest());
      if (wanted == Class::infinite && format.has_infinity()) {
        match(magnitude, format.highest(), format.highest());
      }
    }
  }

  constexpr bool operator()(Bits x) const { return Bits((x & mask) - first) <= span; }

 private:
  constexpr void match(uint64_t under, uint64_t from, uint64_t to) {
    mask = Bits(under);
    first = Bits(from);
    span = Bits(to - from);
  }
};

/// The NaN guard, which replaces every NaN with the one that nan8 writes.
template <class Bits>
struct Quiet {
  Classify<Bits> is_nan;
  Bits nan;

  constexpr explicit Quiet(const Format& format)
      : is_nan(format, Class::nan), nan(Bits(format.nan())) {}

  /// No guard: every code passes unchanged, a NaN with its sign and payload.
  static constexpr Quiet none() { return Quiet(format_of(dtype_of<Bits>)); }

  constexpr Bits operator()(Bits x) const { return is_nan(x) ? Bits{nan} : Bits{x}; }
};

}  // namespace nan8::rules
