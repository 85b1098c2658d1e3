/// Finds the best of many contiguous floats or signed integers, of 32 or 64 bits, in one pass. The
/// hardware compares those as they are, so no key has to be made.
#if defined(NAN8_CPU_REDUCE_VALUE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_VALUE_SEARCH_INL
#undef NAN8_CPU_REDUCE_VALUE_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_VALUE_SEARCH_INL
#endif

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include "host/cpu/reduce/best_keys-inl.hpp"
#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/runtime/float_mode.hpp"
#include "host/cpu/simd/compare_floats-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// The first element of four vectors that passes `test`. The caller knows that one does.
template <class T, class Bits, class Test>
HWY_INLINE const Bits* first_in_group(const Bits* group, const Test& test) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (int64_t at = 0; at < four_vectors<Bits>; at += lanes<Bits>) {
    uint8_t bits[8];
    hn::StoreMaskBits(Tag<T>(), test(as<T>(load(group + at))), bits);
    for (int64_t lane = 0; lane < lanes<Bits>; lane += 8)
      found |= uint64_t{bits[lane / 8]} << (at + lane);
  }
  return group + std::countr_zero(found) % four_vectors<Bits>;  // another thread may have written
}

/// Each lane keeps its best value, and the group of four vectors that it came in. `count` is one
/// group at least, and few enough for a `T` to hold exactly. The first and the last group may
/// overlap their neighbours.
///
/// The two zeros tie. It gives null if NaNs are ignored and all else is the worst infinity.
template <class T, rules::Extreme Wanted, NanPolicy Nan, class Bits>
HWY_NOINLINE const Bits* search_values(const Bits* x, int64_t count) {
  using Limits = std::numeric_limits<T>;
  constexpr bool is_max = Wanted == rules::Extreme::max;
  constexpr int64_t width = lanes<Bits>;
  constexpr T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T lowest = Limits::has_infinity ? -highest : Limits::min();
  const Tag<T> tag;
  const Vec<T> worst = splat<T>(is_max ? lowest : highest);
  const int64_t last = count - four_vectors<Bits>;
  const auto misalignment = int64_t(reinterpret_cast<uintptr_t>(x) / sizeof(Bits) % width);
  const int64_t skew = count >= tuning::fewest_vectors_to_align * width ? misalignment : 0;

  Vec<T> best = worst;
  Vec<T> place = splat<T>(-skew);
  Vec<T> found_at = place;
  // This gives the group's first NaN, if that ends the search.
  const auto meet = [&](const Bits* group) HWY_ATTR -> const Bits* {
    prefetch_after(group, four_vectors<Bits>);
    const Vec<T> a = as<T>(load(group));
    const Vec<T> b = as<T>(load(group + width));
    const Vec<T> c = as<T>(load(group + 2 * width));
    const Vec<T> d = as<T>(load(group + 3 * width));
    std::atomic_signal_fence(std::memory_order_acq_rel);  // or GCC loads each for every use
    if constexpr (Nan == NanPolicy::propagate) {
      const auto is_nan = [](Vec<T> v) HWY_ATTR { return hn::IsNaN(v); };
      // The sum is the quicker test, but opposite infinities make it a NaN as well.
      if (HWY_UNLIKELY(!hn::AllFalse(tag, is_nan(hn::Add(hn::Add(a, b), hn::Add(c, d))))) &&
          !hn::AllFalse(tag, hn::Or(hn::Or(is_nan(a), is_nan(b)), hn::Or(is_nan(c), is_nan(d))))) {
        return first_in_group<T>(group, is_nan);
      }
    }
    // A NaN beats nothing, so it can only get through from the end of this chain.
    const Vec<T> start = Nan == NanPolicy::ignore ? better_of<Wanted>(d, worst) : d;
    const Vec<T> challenger =
        better_of<Wanted>(a, better_of<Wanted>(b, better_of<Wanted>(c, start)));
    found_at = hn::IfThenElse(beats<Wanted>(challenger, best), place, found_at);
    best = better_of<Wanted>(challenger, best);
    place = hn::Add(place, splat<T>(four_vectors<Bits>));
    return nullptr;
  };
  if (const Bits* nan = meet(x)) return nan;
  for (int64_t at = four_vectors<Bits> - skew; at < last; at += four_vectors<Bits>) {
    if (const Bits* nan = meet(x + at)) return nan;
  }
  if (const Bits* nan = meet(x + last)) return nan;

  const Vec<T> winner = is_max ? hn::MaxOfLanes(tag, best) : hn::MinOfLanes(tag, best);
  if (Nan == NanPolicy::ignore && hn::GetLane(winner) == hn::GetLane(worst)) return nullptr;
  const Vec<T> places = hn::IfThenElse(hn::Eq(best, winner), found_at, splat<T>(highest));
  const auto earliest = int64_t(hn::GetLane(hn::MinOfLanes(tag, places)));
  return first_in_group<T>(x + std::clamp<int64_t>(earliest, 0, last),
                           [&](Vec<T> v) HWY_ATTR { return hn::Eq(v, winner); });
}

/// Chooses the search for an order, and the lengths at which it beats a search by keys. While one
/// that compares floats lives, its thread is in the default floating-point mode.
template <class Bits>
class ValueSearch {
 public:
  explicit ValueSearch(const ReduceJob& job) {
    if constexpr (compares_floats<Bits>) {
      const rules::Order& order = job.order;
      if (job.segments.positions < shortest) return;
      // Keys need a second pass for a position.
      if (job.indices != nullptr) longest_ = tuning::most_vectors_by_value * lanes<Bits>;
      if (!order.format.is_float()) {
        search_ = choose<Signed<Bits>, NanPolicy::assume_none>(order.extreme);
        if (order.format.encoding == rules::Encoding::unsigned_integer) longest_ = 0;
        return;
      }
      const bool ignores = order.nan == NanPolicy::ignore;
      search_ = ignores ? choose<FloatOf<Bits>, NanPolicy::ignore>(order.extreme)
                        : choose<FloatOf<Bits>, NanPolicy::propagate>(order.extreme);
      orders_zeros_ = order.zeros == rules::Zeros::ordered;
      if (ignores || lacks_integer_max<Bits>)  // where keys are slow at any length
        longest_ = int64_t{1} << std::numeric_limits<FloatOf<Bits>>::digits;
      if (longest_ > 0) mode_.emplace();
    }
  }

  /// The first of the best elements, or null if it leaves them to a search by keys.
  HWY_INLINE const Bits* operator()(const Bits* x, int64_t count) const {
    if (!compares_floats<Bits> || count < shortest || count > longest_) return nullptr;
    const Bits* winner = search_(x, count);
    return orders_zeros_ && winner != nullptr && Bits(*winner << 1) == 0 ? nullptr : winner;
  }

 private:
  using Search = const Bits* (*)(const Bits*, int64_t);

  static constexpr int64_t shortest =
      lacks_integer_max<Bits> ? four_vectors<Bits> : tuning::fewest_vectors_by_value * lanes<Bits>;

  template <class T, NanPolicy Nan>
  static Search choose(rules::Extreme extreme) {
    using enum rules::Extreme;
    return extreme == max ? search_values<T, max, Nan, Bits> : search_values<T, min, Nan, Bits>;
  }

  bool orders_zeros_ = false;
  int64_t longest_ = 0;
  Search search_ = nullptr;
  std::optional<DefaultFloatMode> mode_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
