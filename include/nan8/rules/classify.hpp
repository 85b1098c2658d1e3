/// Telling NaN, Inf and finite values apart by their bits, which no compiler flag can fold away.
#pragma once

#include "nan8/rules/format.hpp"

namespace nan8::rules {

enum class Class : uint8_t { nan, infinite, finite };

/// In every format, a class is one run of codes under a mask. The run may wrap around.
template <class Bits>
struct Classify {
  Bits mask = 0;
  Bits first = 1;  // with no mask, nothing matches
  Bits span = 0;

  constexpr Classify(const Format& format, Class wanted) {
    if (!format.is_float()) {
      if (wanted == Class::finite) match(0, 0, 0);
    } else if (!format.has_negative_zero()) {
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

/// Replaces every NaN with the one that nan8 writes.
template <class Bits>
struct Quiet {
  Classify<Bits> is_nan;
  Bits nan;

  constexpr explicit Quiet(const Format& format)
      : is_nan(format, Class::nan), nan(Bits(format.nan())) {}

  constexpr Bits operator()(Bits x) const { return is_nan(x) ? Bits{nan} : Bits{x}; }
};

}  // namespace nan8::rules
