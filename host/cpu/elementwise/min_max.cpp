#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/min_max.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using rules::Extreme;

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

/// For the formats with one NaN, which needs no guard.
struct PickByKey : Alike<uint8_t, 2> {
  Ordering<uint8_t> ordering;

  explicit PickByKey(const rules::Order& order) : ordering(rules::Ordering<uint8_t>(order)) {}

  HWY_INLINE Vec<Out> operator()(const In* a, const In* b) const {
    return select(hn::Gt(ordering.raw_key(load(b)), ordering.raw_key(load(a))), load(b), load(a));
  }
};

/// rules::Pick and its guard, in half the operations that keys take. The signed maximum of the bits
/// is the positive float that is farthest from zero, and the unsigned maximum the negative one.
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
    map(context, job.operands, Clamp<Bits>({job.format, job.nan, Bits(job.lo), Bits(job.hi)}));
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

}  // namespace nan8::cpu_backend
#endif
