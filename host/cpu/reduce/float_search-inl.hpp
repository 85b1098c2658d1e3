/// Finds the best of many contiguous float32 or float64 elements in one pass. The hardware compares
/// such floats as they are, so no key has to be made.
#if defined(NAN8_CPU_REDUCE_FLOAT_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FLOAT_SEARCH_INL
#undef NAN8_CPU_REDUCE_FLOAT_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_FLOAT_SEARCH_INL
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

/// The first element of four vectors for which `test` holds, as it has to for one.
template <class Bits, class Test>
HWY_INLINE const Bits* first_in_group(const Bits* group, const Test& test) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (int64_t at = 0; at < four_vectors<Bits>; at += lanes<Bits>) {
    uint8_t bits[8];
    hn::StoreMaskBits(Tag<FloatOf<Bits>>(), test(as<FloatOf<Bits>>(load(group + at))), bits);
    for (int64_t lane = 0; lane < lanes<Bits>; lane += 8)
      found |= uint64_t{bits[lane / 8]} << (at + lane);
  }
  return group + std::countr_zero(found) % four_vectors<Bits>;  // another thread may have written
}

/// Each lane keeps its best value, and the group of four vectors that it came in. `count` is one
/// group at least, and few enough for a float to hold exactly. The first and the last group may
/// overlap their neighbours.
///
/// The two zeros tie. It gives null if NaNs are ignored and all else is the worst infinity.
template <class Bits, rules::Extreme Wanted, NanPolicy Nan>
HWY_NOINLINE const Bits* search_floats(const Bits* x, int64_t count) {
  using Float = FloatOf<Bits>;
  constexpr bool is_max = Wanted == rules::Extreme::max;
  constexpr int64_t width = lanes<Bits>;
  constexpr Float infinity = std::numeric_limits<Float>::infinity();
  const Tag<Float> tag;
  const Vec<Float> worst = splat<Float>(is_max ? -infinity : infinity);
  const int64_t last = count - four_vectors<Bits>;
  const auto misalignment = int64_t(reinterpret_cast<uintptr_t>(x) / sizeof(Bits) % width);
  const int64_t skew = count >= tuning::fewest_vectors_to_align * width ? misalignment : 0;

  Vec<Float> best = worst;
  Vec<Float> place = splat<Float>(-skew);
  Vec<Float> found_at = place;
  const auto is_nan = [](Vec<Float> v) HWY_ATTR { return hn::IsNaN(v); };
  const auto meets_a_nan = [&](const Bits* group) HWY_ATTR {
    prefetch_after(group, four_vectors<Bits>);
    const Vec<Float> a = as<Float>(load(group));
    const Vec<Float> b = as<Float>(load(group + width));
    const Vec<Float> c = as<Float>(load(group + 2 * width));
    const Vec<Float> d = as<Float>(load(group + 3 * width));
    std::atomic_signal_fence(std::memory_order_acq_rel);  // or GCC loads each for every use
    // The sum is the quicker test, but opposite infinities make it a NaN as well.
    if (Nan == NanPolicy::propagate &&
        HWY_UNLIKELY(!hn::AllFalse(tag, is_nan(hn::Add(hn::Add(a, b), hn::Add(c, d))))) &&
        !hn::AllFalse(tag, hn::Or(hn::Or(is_nan(a), is_nan(b)), hn::Or(is_nan(c), is_nan(d))))) {
      return true;
    }
    // A NaN beats nothing, so it can only get through from the end of this chain.
    const Vec<Float> start = Nan == NanPolicy::ignore ? better_of<Wanted>(d, worst) : d;
    const Vec<Float> challenger =
        better_of<Wanted>(a, better_of<Wanted>(b, better_of<Wanted>(c, start)));
    found_at = hn::IfThenElse(beats<Wanted>(challenger, best), place, found_at);
    best = better_of<Wanted>(challenger, best);
    place = hn::Add(place, splat<Float>(four_vectors<Bits>));
    return false;
  };
  if (meets_a_nan(x)) return first_in_group(x, is_nan);
  for (int64_t at = four_vectors<Bits> - skew; at < last; at += four_vectors<Bits>) {
    if (meets_a_nan(x + at)) return first_in_group(x + at, is_nan);
  }
  if (meets_a_nan(x + last)) return first_in_group(x + last, is_nan);

  const Vec<Float> winner = is_max ? hn::MaxOfLanes(tag, best) : hn::MinOfLanes(tag, best);
  if (Nan == NanPolicy::ignore && hn::GetLane(winner) == hn::GetLane(worst)) return nullptr;
  const Vec<Float> places = hn::IfThenElse(hn::Eq(best, winner), found_at, splat<Float>(infinity));
  const auto earliest = int64_t(hn::GetLane(hn::MinOfLanes(tag, places)));
  return first_in_group(x + std::clamp<int64_t>(earliest, 0, last),
                        [&](Vec<Float> v) HWY_ATTR { return hn::Eq(v, winner); });
}

/// Chooses the search for an order, and the lengths at which it beats a search by keys. While one
/// that has any lives, its thread is in the default floating-point mode.
template <class Bits>
class FloatSearch {
 public:
  explicit FloatSearch(const ReduceJob& job)
      : orders_zeros_(job.order.zeros == rules::Zeros::ordered) {
    if constexpr (compares_floats<Bits>) {
      using enum rules::Extreme;
      if (!job.order.format.is_float() || job.segments.positions < shortest) return;
      const bool is_max = job.order.extreme == max;
      const bool ignores = job.order.nan == NanPolicy::ignore;
      search_ = ignores  ? is_max ? search_floats<Bits, max, NanPolicy::ignore>
                                  : search_floats<Bits, min, NanPolicy::ignore>
                : is_max ? search_floats<Bits, max, NanPolicy::propagate>
                         : search_floats<Bits, min, NanPolicy::propagate>;
      // Keys are slow with a NaN that is to be ignored, and need a second pass for a position.
      if (ignores || lacks_integer_max<Bits>) {
        longest_ = int64_t{1} << std::numeric_limits<FloatOf<Bits>>::digits;
      } else if (job.indices != nullptr) {
        longest_ = tuning::longest_float_search_bytes / sizeof(Bits);
      }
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
  static constexpr int64_t shortest =
      (lacks_integer_max<Bits> ? 4 : tuning::fewest_float_vectors) * lanes<Bits>;

  bool orders_zeros_;
  int64_t longest_ = 0;
  const Bits* (*search_)(const Bits*, int64_t) = nullptr;
  std::optional<DefaultFloatMode> mode_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
