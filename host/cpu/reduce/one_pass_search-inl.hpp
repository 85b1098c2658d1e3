/// Finds the best of a few vectors' worth of contiguous elements, in one pass.
#if defined(NAN8_CPU_REDUCE_ONE_PASS_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_ONE_PASS_SEARCH_INL
#undef NAN8_CPU_REDUCE_ONE_PASS_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_ONE_PASS_SEARCH_INL
#endif

#include <algorithm>

#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
constexpr bool suits_one_pass(int64_t count) {
  static_assert(tuning::one_pass_vectors <= INT8_MAX, "a byte lane counts the vectors");
  return count <= tuning::one_pass_vectors * lanes<Bits>;
}

/// Each lane keeps its best key and the vector that it came in. The last vector overlaps the one
/// before it, so as to end at `count`; but a whole vector is read even if `count` is less.
template <class Bits>
HWY_INLINE Candidate search_in_one_pass(const Ordering<Bits>& ordering, const Bits* x,
                                        int64_t count) {
  using Key = Signed<Bits>;
  constexpr int64_t width = lanes<Bits>;
  const Tag<Key> d;
  const Vec<Key> floor = ordering.floor();
  prefetch_after(x, width);
  const Vec<Key> first = hn::Max(ordering.challenge(load(x)), floor);
  // The vectors are numbered 0, -1, -2 and so on, so that a maximum finds the earliest.
  Vec<Key> number = hn::Zero(d);
  Leaders<Bits> leaders{hn::IfThenElse(hn::FirstN(d, std::min(count, width)), first, floor),
                        number};
  const int64_t last = std::max<int64_t>(count - width, 0);
  for (int64_t at = width; at < count; at += width) {
    prefetch_after(x + at, width);
    number = hn::Sub(number, splat<Key>(1));
    leaders.meet(ordering.challenge(load(x + std::min(at, last))), number);
  }
  const auto& [keys, found_in] = leaders;
  const Vec<Key> key = max_of_lanes(keys);
  const Vec<Key> numbers =
      hn::IfThenElse(hn::Eq(keys, key), found_in, splat<Key>(rules::Ordering<Bits>::bottom));
  const Vec<Key> earliest = max_of_lanes(numbers);
  const auto lane = int64_t(hn::FindKnownFirstTrue(d, hn::Eq(numbers, earliest)));
  return {hn::GetLane(key), std::min(-int64_t{hn::GetLane(earliest)} * width, last) + lane};
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
