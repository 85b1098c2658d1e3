#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/min_max.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/compare_floats-inl.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using rules::Extreme;

/// The base of an operation whose inputs and output have one type.
template <class Bits, int Inputs>
struct Alike {
  using In = Bits;
  using Out = Bits;
  static constexpr int inputs = Inputs;
};

template <class Bits>
struct PickIntegers : Alike<Bits, 2> {
  Vec<Bits> flip;

  explicit PickIntegers(const rules::Order& order)
      : flip(splat<Bits>(rules::Ordering<Bits>(order).flip)) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* a, const Bits* b) const {
    return hn::Xor(signed_max(hn::Xor(load(a), flip), hn::Xor(load(b), flip)), flip);
  }
};

/// rules::Pick.
template <class Bits>
HWY_INLINE Vec<Bits> pick(const Ordering<Bits>& ordering, Vec<Bits> a, Vec<Bits> b) {
  return select(hn::Gt(ordering.raw_key(b), ordering.raw_key(a)), b, a);
}

/// For the FNUZ formats. They have a single NaN, so the result needs no guard.
struct PickByKey : Alike<uint8_t, 2> {
  Ordering<uint8_t> ordering;

  explicit PickByKey(const rules::Order& order) : ordering(rules::Ordering<uint8_t>(order)) {}

  HWY_INLINE Vec<Out> operator()(const In* a, const In* b) const {
    return pick(ordering, load(a), load(b));
  }
};

/// rules::Pick and its guard, in half the operations that keys take. If either operand is positive,
/// the signed maximum of the codes is the larger float. If either is negative, the unsigned maximum
/// is the smaller float. Otherwise the unsigned minimum is what is wanted. Between them, those two
/// maxima also hold the greatest magnitude, which tells whether an operand is NaN.
template <class Bits, Extreme Wanted, NanPolicy Nan>
class PickFloats : public Alike<Bits, 2> {
 public:
  explicit PickFloats(const rules::Order& order)
      : highest_(splat<Signed<Bits>>(order.format.highest())),
        lowest_(splat<Bits>(order.format.lowest())),
        nan_(splat<Bits>(order.format.nan())) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* first, const Bits* second) const {
    const Vec<Bits> a = read(first);
    const Vec<Bits> b = read(second);
    const Vec<Bits> positive = signed_max(a, b);
    const Vec<Bits> negative = hn::Max(a, b);
    const Vec<Bits> winner = Wanted == Extreme::max
                                 ? if_negative(positive, hn::Min(a, b), positive)
                                 : if_negative(negative, negative, hn::Min(a, b));
    const Vec<Bits> judged = Nan == NanPolicy::ignore
                                 ? magnitude_of(winner)
                                 : signed_max(positive, magnitude_of(negative));
    return select(hn::Gt(as<Signed<Bits>>(judged), highest_), nan_, winner);
  }

 private:
  static HWY_INLINE Vec<Bits> magnitude_of(Vec<Bits> x) {
    return hn::And(x, splat<Bits>(Bits(-1) >> 1));
  }

  /// A NaN that is to be ignored gets the sign that loses.
  HWY_INLINE Vec<Bits> read(const Bits* at) const {
    const Vec<Bits> x = load(at);
    if constexpr (Nan != NanPolicy::ignore) {
      return x;
    } else if constexpr (Wanted == Extreme::max) {
      return select(hn::Gt(as<Signed<Bits>>(x), highest_), splat<Bits>(-1), x);
    } else {
      return select(hn::Gt(x, lowest_), nan_, x);
    }
  }

  Vec<Signed<Bits>> highest_;
  Vec<Bits> lowest_;
  Vec<Bits> nan_;
};

/// The same by the hardware's float comparisons, where integer ones are slow.
template <class Bits, Extreme Wanted, NanPolicy Nan>
  requires(lacks_integer_max<Bits>)
class PickFloats<Bits, Wanted, Nan> : public Alike<Bits, 2> {
  using Float = FloatOf<Bits>;

 public:
  static constexpr bool uses_float_arithmetic = true;

  explicit PickFloats(const rules::Order& order) : nan_(splat<Bits>(order.format.nan())) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* first, const Bits* second) const {
    Vec<Float> a = as<Float>(load(first));
    Vec<Float> b = as<Float>(load(second));
    if constexpr (Nan == NanPolicy::ignore) {
      a = select(hn::IsNaN(a), b, a);
      b = select(hn::IsNaN(b), a, b);
    }
    const auto is_nan =
        Nan == NanPolicy::ignore ? hn::IsNaN(b) : hn::Or(hn::IsNaN(a), hn::IsNaN(b));
    return as<Bits>(select(is_nan, as<Float>(nan_), extreme_of<Wanted>(a, b)));
  }

 private:
  Vec<Bits> nan_;
};

/// rules::Clamp.
template <class Bits>
class Clamp : public Alike<Bits, 1> {
 public:
  explicit Clamp(const rules::Clamp<Bits>& rule)
      : nans_(rule.is_nan),
        for_nan_(splat<Bits>(rule.for_nan)),
        unsigned_floor_(splat<Bits>(rule.unsigned_floor)),
        unsigned_ceiling_(splat<Bits>(rule.unsigned_ceiling)),
        signed_floor_(splat<Bits>(rule.signed_floor)),
        signed_ceiling_(splat<Bits>(rule.signed_ceiling)) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* at) const {
    const Vec<Bits> x = load(at);
    const Vec<Bits> y = hn::Min(hn::Max(x, unsigned_floor_), unsigned_ceiling_);
    return select(nans_.excludes(x), signed_min(signed_max(y, signed_floor_), signed_ceiling_),
                  for_nan_);
  }

 private:
  Classify<Bits> nans_;
  Vec<Bits> for_nan_;
  Vec<Bits> unsigned_floor_;
  Vec<Bits> unsigned_ceiling_;
  Vec<Bits> signed_floor_;
  Vec<Bits> signed_ceiling_;
};

/// The same for floats, by the hardware's comparisons.
template <class Bits>
class ClampFloats : public Alike<Bits, 1> {
  using Float = FloatOf<Bits>;

 public:
  static constexpr bool uses_float_arithmetic = true;

  ClampFloats(const rules::Clamp<Bits>& rule, const rules::Format& format)
      : least_(as<Float>(splat<Bits>(rule(format.lowest())))),
        most_(as<Float>(splat<Bits>(rule(format.highest())))),
        for_nan_(splat<Bits>(rule.for_nan)) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* at) const {
    const Vec<Float> x = as<Float>(load(at));
    const Vec<Float> y = extreme_of<Extreme::min>(extreme_of<Extreme::max>(x, least_), most_);
    return as<Bits>(select(hn::Or(hn::IsNaN(x), hn::IsNaN(least_)), as<Float>(for_nan_), y));
  }

 private:
  Vec<Float> least_;  ///< NaN if a bound makes every result NaN
  Vec<Float> most_;
  Vec<Bits> for_nan_;
};

/// rules::PickTwice and its guard.
template <class Bits>
class ClampArrays : public Alike<Bits, 3> {
 public:
  ClampArrays(const rules::PickTwice<Bits>& rule, const rules::Format& format)
      : larger_(rule.larger.ordering),
        smaller_(rule.smaller.ordering),
        quiet_(rules::Quiet<Bits>(format)) {}

  HWY_INLINE Vec<Bits> operator()(const Bits* x, const Bits* lo, const Bits* hi) const {
    return quiet_(pick(smaller_, pick(larger_, load(x), load(lo)), load(hi)));
  }

 private:
  Ordering<Bits> larger_;
  Ordering<Bits> smaller_;
  Quiet<Bits> quiet_;
};

template <class Bits, Extreme Wanted>
void pick_floats(const nan8_context& context, const PickJob& job) {
  if (job.order.nan == NanPolicy::ignore) {
    map(context, job.operands, PickFloats<Bits, Wanted, NanPolicy::ignore>(job.order));
  } else {
    map(context, job.operands, PickFloats<Bits, Wanted, NanPolicy::propagate>(job.order));
  }
}

void run_pick(const nan8_context& context, const PickJob& job) {
  const rules::Format& format = job.order.format;
  if (format.encoding == rules::Encoding::zero_nan) {
    return map(context, job.operands, PickByKey(job.order));
  }
  with_width(format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    if (!format.is_float()) return map(context, job.operands, PickIntegers<Bits>(job.order));
    if (job.order.extreme == Extreme::max) return pick_floats<Bits, Extreme::max>(context, job);
    pick_floats<Bits, Extreme::min>(context, job);
  });
}

void run_clamp(const nan8_context& context, const ClampJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    const rules::Clamp<Bits> rule(job.format, job.nan, Bits(job.lo), Bits(job.hi));
    if constexpr (lacks_integer_max<Bits>) {
      if (job.format.is_float())
        return map(context, job.operands, ClampFloats<Bits>(rule, job.format));
    }
    map(context, job.operands, Clamp<Bits>(rule));
  });
}

void run_clamp_arrays(const nan8_context& context, const ClampArraysJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    map(context, job.operands, ClampArrays<Bits>({job.format, job.nan}, job.format));
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const PickJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_pick))(context, job);
}

void run(const nan8_context& context, const ClampJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_clamp))(context, job);
}

void run(const nan8_context& context, const ClampArraysJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_clamp_arrays))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
