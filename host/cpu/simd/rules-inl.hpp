/// The rules of include/nan8/rules/ on vectors. Each takes its constants from the scalar rule.
#if defined(NAN8_CPU_RULES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_RULES_INL
#undef NAN8_CPU_RULES_INL
#else
#define NAN8_CPU_RULES_INL
#endif

#include "host/cpu/simd/vectors-inl.hpp"
#include "nan8/rules/classify.hpp"
#include "nan8/rules/ordering.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class Classify {
 public:
  // Adding the sign bit lets a signed comparison, which every target has, do an unsigned one's job.
  explicit Classify(const rules::Classify<Bits>& rule)
      : mask_(splat<Bits>(rule.mask)),
        first_(splat<Bits>(rule.first ^ sign)),
        span_(splat<Signed<Bits>>(rule.span ^ sign)) {}

  /// A mask of the lanes that are not in the class.
  HWY_INLINE auto excludes(Vec<Bits> x) const {
    return hn::Gt(as<Signed<Bits>>(hn::Sub(hn::And(x, mask_), first_)), span_);
  }

 private:
  static constexpr Bits sign = Bits{1} << (sizeof(Bits) * 8 - 1);

  Vec<Bits> mask_;
  Vec<Bits> first_;
  Vec<Signed<Bits>> span_;
};

template <class Bits>
class Quiet {
 public:
  explicit Quiet(const rules::Quiet<Bits>& rule)
      : nans_(rule.is_nan), nan_(splat<Bits>(rule.nan)) {}

  HWY_INLINE Vec<Bits> operator()(Vec<Bits> x) const { return select(nans_.excludes(x), x, nan_); }

 private:
  Classify<Bits> nans_;
  Vec<Bits> nan_;
};

template <class Bits>
class Ordering {
 public:
  using Key = Signed<Bits>;

  explicit Ordering(const rules::Ordering<Bits>& rule)
      : pivot_(splat<Bits>(rule.pivot)),
        mirror_(splat<Bits>(rule.mirror)),
        flip_(splat<Bits>(rule.flip)),
        turn_(splat<Bits>(rule.turn)),
        floor_(splat<Key>(rule.floor)),
        ceiling_(splat<Key>(rule.ceiling)) {}

  HWY_INLINE Vec<Key> raw_key(Vec<Bits> x) const {
    const Vec<Bits> reflected = hn::IfThenElse(hn::Gt(x, pivot_), hn::Sub(mirror_, x), x);
    return as<Key>(hn::Add(hn::Xor(reflected, flip_), turn_));
  }

  HWY_INLINE Vec<Key> tie_nans(Vec<Key> key) const {
    return hn::Min(hn::Max(key, floor_), ceiling_);
  }

  /// The lowest key, to start a search from.
  HWY_INLINE Vec<Key> floor() const { return floor_; }

  HWY_INLINE Vec<Key> ceiling() const { return ceiling_; }

  /// The key, except that an ignored NaN's may be below the floor. That saves an instruction in a
  /// search that starts from the floor, where neither can win.
  HWY_INLINE Vec<Key> challenge(Vec<Bits> x) const { return hn::Min(raw_key(x), ceiling_); }

 private:
  Vec<Bits> pivot_;
  Vec<Bits> mirror_;
  Vec<Bits> flip_;
  Vec<Bits> turn_;
  Vec<Key> floor_;
  Vec<Key> ceiling_;
};

/// In each lane, the best key so far, and the number of the iteration that brought it.
template <class Bits>
struct Leaders {
  Vec<Signed<Bits>> key;
  Vec<Signed<Bits>> iteration;

  HWY_INLINE auto meet(Vec<Signed<Bits>> challenge, Vec<Signed<Bits>> this_iteration) {
    const auto wins = hn::Gt(challenge, key);
    key = hn::Max(key, challenge);
    iteration = hn::IfThenElse(wins, this_iteration, iteration);
    return wins;
  }
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
