/// A policy is an ordering. Bits map to a signed integer, and the greatest wins. So max and min,
/// both NaN policies, floats and integers share one kernel per element width, any reduction order
/// gives the same answer, and neither fast-math nor flush-to-zero can touch it.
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
    if (format.is_float() && nan == NanPolicy::ignore) return format.nan();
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
  // Integers wrap around, so the NaNs of both signs are neighbours. This turns them to one end.
  Bits turn = 0;
  // The keys outside these limits are NaNs, as is one of the limits.
  Key floor = bottom;
  Key ceiling = top;

  constexpr explicit Ordering(const Order& order) {
    const Format& format = order.format;
    const bool is_max = order.extreme == Extreme::max;
    if (!is_max) flip = Bits(-1);
    if (format.encoding == Encoding::unsigned_integer) flip ^= Bits(format.sign());
    if (!format.is_float()) return;

    pivot = Bits(format.has_negative_zero() ? format.sign() - 1 : format.sign());
    mirror = order.zeros == Zeros::equal ? Bits(format.sign()) : pivot;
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
struct Clamp {
  Pick<Bits> larger;
  Pick<Bits> smaller;
  Bits lo;
  Bits hi;

  constexpr Clamp(const Format& format, NanPolicy nan, Bits lo, Bits hi)
      : larger({format, Extreme::max, nan}), smaller({format, Extreme::min, nan}), lo(lo), hi(hi) {}

  constexpr Bits operator()(Bits x) const { return smaller(larger(x, lo), hi); }
};

/// The NaN guard: `op`, and then `quiet`.
template <class Op, class Guard>
struct Guarded {
  Op op;
  Guard quiet;

  template <class... Operands>
  constexpr auto operator()(Operands... operands) const {
    return quiet(op(operands...));
  }
};

}  // namespace nan8::rules
