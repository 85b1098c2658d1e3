/// Maximum, minimum and their NaN policies, all as comparisons of integers.
///
/// An Ordering gives each code a signed integer, its key, and the greatest key wins. So max and
/// min, both NaN policies, floats and integers can share one kernel for each element width. Any
/// order of reduction gives the same answer, and neither fast-math nor flush-to-zero can touch it.
///
/// For example, these are the keys of e5m2 for a maximum that propagates NaN:
///
///   value       -Inf    -1    -0    +0    +1  +Inf   +NaN  -NaN
///   code          FC    BC    80    00    3C    7C     7E    FE
///   reflected   -125   -61    -1     0    60   124    126  -127   negative codes are mirrored
///   raw key     -128   -64    -4    -3    57   121    123   126   plus `turn`, -3, modulo 256
///   key         -128   -64    -4    -3    57   121    122   122   the NaNs tie at `ceiling`
#pragma once

#include <limits>

#include "nan8/rules/classify.hpp"
#include "nan8/rules/format.hpp"

namespace nan8::rules {

enum class Extreme : uint8_t { max, min };
enum class Zeros : uint8_t { ordered, equal };

struct Order {
  Format format;
  Extreme extreme;
  NanPolicy nan;
  Zeros zeros = Zeros::ordered;

  /// The code that loses to every other.
  constexpr uint64_t identity() const {
    if (format.has_nan() && nan == NanPolicy::ignore) return format.nan();
    return extreme == Extreme::max ? format.lowest() : format.highest();
  }
};

template <class Bits>
struct Ordering {
  using Key = std::make_signed_t<Bits>;
  static constexpr Key bottom = std::numeric_limits<Key>::min();
  static constexpr Key top = std::numeric_limits<Key>::max();

  // Codes above `pivot` are negative floats. Reflecting them in `mirror` makes two's complement.
  Bits pivot = Bits(-1);
  Bits mirror = 0;
  // Reverses the order for min, and recentres unsigned integers.
  Bits flip = 0;
  // Added last. Reflection leaves the positive NaNs at the top of the range and the negative ones
  // at the bottom. The sum wraps around, which brings them all to the end that the policy wants.
  Bits turn = 0;
  // All NaNs get the key `floor` if they are ignored, and else the key `ceiling`.
  Key floor = bottom;
  Key ceiling = top;

  constexpr explicit Ordering(const Order& order) {
    const Format& format = order.format;
    const bool is_max = order.extreme == Extreme::max;
    if (!is_max) flip = Bits(-1);
    if (format.encoding == Encoding::unsigned_integer) flip ^= Bits(format.sign());
    if (!format.is_float()) return;

    pivot = Bits(format.encoding == Encoding::zero_nan ? format.sign() : format.magnitude_mask());
    mirror = order.zeros == Zeros::equal ? Bits(format.sign()) : pivot;
    if (!format.has_nan()) return;

    const auto worst = Bits(is_max ? format.lowest() : format.highest());
    const auto best = Bits(is_max ? format.highest() : format.lowest());
    if (order.nan == NanPolicy::ignore) {
      turn = Bits(Bits(top) - Bits(raw_key(best)));
      floor = Key(raw_key(worst) - 1);
    } else {
      turn = Bits(Bits(bottom) - Bits(raw_key(worst)));
      ceiling = Key(raw_key(best) + 1);
    }
  }

  /// Orders all values, but tells NaNs apart by their payloads.
  constexpr Key raw_key(Bits x) const { return Key(Bits(reflect(x) ^ flip) + turn); }

  /// The code that has this key; +0 if both zeros have it.
  constexpr Bits code_of(Key key) const { return reflect(Bits(Bits(key) - turn) ^ flip); }

  /// Makes all NaNs tie. It keeps the order, so it can wait until after a maximum of keys.
  constexpr Key tie_nans(Key key) const { return min_of(max_of(key, floor), ceiling); }

  constexpr Key key(Bits x) const { return tie_nans(raw_key(x)); }

 private:
  constexpr Bits reflect(Bits x) const { return x > pivot ? Bits(mirror - x) : x; }
};

/// maximum or minimum, except that a NaN result keeps its payload.
template <class Bits>
struct Pick {
  Ordering<Bits> ordering;

  constexpr explicit Pick(const Order& order) : ordering(order) {}

  constexpr Bits operator()(Bits a, Bits b) const {
    return ordering.raw_key(b) > ordering.raw_key(a) ? b : a;
  }
};

/// minimum(maximum(x, lo), hi), except that a NaN result keeps its payload.
template <class Bits>
struct PickTwice {
  Pick<Bits> larger;
  Pick<Bits> smaller;

  constexpr PickTwice(const Format& format, NanPolicy nan)
      : larger({format, Extreme::max, nan}), smaller({format, Extreme::min, nan}) {}

  constexpr Bits operator()(Bits x, Bits lo, Bits hi) const { return smaller(larger(x, lo), hi); }
};

/// `op`, and then the NaN guard `quiet`.
template <class Op, class Guard>
struct Guarded {
  Op op;
  Guard quiet;

  template <class... Operands>
  constexpr auto operator()(Operands... operands) const {
    return quiet(op(operands...));
  }
};

/// A guarded PickTwice for bounds that are known beforehand, which then needs no keys.
///
/// Read as signed integers, the codes of positive floats rise with their values and lie above all
/// negative ones. Read as unsigned integers, the codes of negative floats rise as their values
/// fall, and lie above all positive ones. So each bound is a limit on one of the two readings. To
/// clamp float16 to [-2, 1], limit the unsigned code to C000 and the signed code to 3C00.
template <class Bits>
struct Clamp {
  using Signed = std::make_signed_t<Bits>;

  Bits unsigned_floor = 0;
  Bits unsigned_ceiling = Bits(-1);
  Signed signed_floor = std::numeric_limits<Signed>::min();
  Signed signed_ceiling = std::numeric_limits<Signed>::max();
  Classify<Bits> is_nan;
  Bits for_nan = 0;  ///< the result where `x` is NaN

  constexpr Clamp(const Format& format, NanPolicy nan, Bits lo, Bits hi)
      : is_nan(format, Class::nan) {
    const Guarded<PickTwice<Bits>, Quiet<Bits>> rule{{format, nan}, Quiet<Bits>(format)};
    const Bits least = rule(Bits(format.lowest()), lo, hi);
    const Bits most = rule(Bits(format.highest()), lo, hi);
    for_nan = rule(Bits(format.nan()), lo, hi);
    if (format.lowest() == 0) {  // the type has no sign
      unsigned_floor = least;
      unsigned_ceiling = most;
      return;
    }
    if (format.is_float() && least >= format.sign()) {
      unsigned_ceiling = least;
    } else {
      signed_floor = Signed(least);
    }
    if (format.is_float() && most >= format.sign()) {
      unsigned_floor = most;
    } else {
      signed_ceiling = Signed(most);
    }
  }

  constexpr Bits operator()(Bits x) const {
    const auto limited = Signed(min_of(max_of(x, unsigned_floor), unsigned_ceiling));
    const auto clamped = Bits(min_of(max_of(limited, signed_floor), signed_ceiling));
    return is_nan(x) ? Bits{for_nan} : Bits{clamped};
  }
};

}  // namespace nan8::rules
