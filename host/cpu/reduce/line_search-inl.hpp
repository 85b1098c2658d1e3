/// Finds the best element in a range of a line, with the lanes side by side along it.
#if defined(NAN8_CPU_LINE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_LINE_SEARCH_INL
#undef NAN8_CPU_LINE_SEARCH_INL
#else
#define NAN8_CPU_LINE_SEARCH_INL
#endif

#include <algorithm>
#include <atomic>
#include <limits>

#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/runtime/strided_copy.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineSearch {
 public:
  using Key = Signed<Bits>;
  static constexpr int64_t width = lanes<Bits>;
  static constexpr int64_t group = 4 * width;

  LineSearch(const ReduceJob& job, StridedCopy copy)
      : job_(job), copy_(copy), rule_(job.order), ordering_(rule_) {}

  const Ordering<Bits>& ordering() const { return ordering_; }
  Bits code_of(int64_t key) const { return rule_.code_of(Key(key)); }

  Candidate best(int64_t begin, int64_t end) const {
    Candidate winner;
    const int64_t stride = job_.line.axis[0].stride[ReduceJob::in_x];
    while (begin < end) {
      const int64_t offset = job_.line.offsets(begin)[ReduceJob::in_x];
      int64_t count = std::min(end - begin, job_.line.run_from(begin));
      Candidate found;
      if (stride == 1 && offset + std::max(count, width) <= job_.x_limit) {
        found = best_in_memory(static_cast<const Bits*>(job_.x) + offset, count);
      } else {
        count = std::min(count, stage_length);
        found = best_in_copy(offset, stride, count);
      }
      winner = better(winner, {found.key, begin + found.position});
      begin += count;
    }
    return winner;
  }

  /// The best key, and a part of the range that holds its first element.
  struct Sighting {
    int64_t key;
    const Bits* first;
    int64_t length;
  };

  static constexpr bool takes_one_pass(int64_t count) {
    return count <= tuning::one_pass_vectors * width;
  }

  /// The search in one pass. It reads a whole vector even if `count` is less.
  HWY_INLINE Candidate locate(const Bits* x, int64_t count) const {
    const Tag<Key> d;
    const Vec<Key> floor = ordering_.floor();
    prefetch_after(x, width);
    const Vec<Key> first = hn::Max(ordering_.challenge(load(x)), floor);
    // Steps count down, so that the earliest is the greatest.
    Leaders<Bits> leaders{hn::IfThenElse(hn::FirstN(d, std::min(count, width)), first, floor),
                          hn::Zero(d)};
    Vec<Key> step = hn::Zero(d);
    const int64_t last = std::max<int64_t>(count - width, 0);
    for (int64_t at = width; at < count; at += width) {
      prefetch_after(x + at, width);
      step = hn::Sub(step, splat<Key>(1));
      leaders.meet(ordering_.challenge(load(x + std::min(at, last))), step);
    }
    const Vec<Key> key = max_of_lanes(leaders.key);
    const Vec<Key> steps =
        hn::IfThenElse(hn::Eq(leaders.key, key), leaders.step, splat<Key>(rule_.bottom));
    const Vec<Key> earliest = max_of_lanes(steps);
    const auto lane = int64_t(hn::FindKnownFirstTrue(d, hn::Eq(steps, earliest)));
    return {hn::GetLane(key), std::min(-int64_t{hn::GetLane(earliest)} * width, last) + lane};
  }

  /// The first of two passes, which keeps no positions. `count` is a group at least.
  HWY_NOINLINE Sighting find_best_chunk(const Bits* x, int64_t count) const {
    const Tag<Key> d;
    if (!hn::AllFalse(d, hn::Eq(ordering_.challenge(load(x)), ordering_.ceiling()))) {
      return {rule_.ceiling, x, group};  // nothing can beat it
    }
    Sighting best{std::numeric_limits<int64_t>::min(), x, 0};
    do {
      const int64_t length = count < 2 * block ? count : block;
      const Vec<Key> keys = contending_keys(x, length, best.key < key_of_zero_);
      if (best.length == 0 || !hn::AllFalse(d, hn::Gt(keys, splat<Key>(best.key)))) {
        best = {hn::GetLane(max_of_lanes(keys)), x, length};
      }
      x += length;
      count -= length;
    } while (count > 0 && best.key < rule_.ceiling);
    return best;
  }

  /// The second pass. Only zeros and NaNs can't be found by their bits.
  HWY_INLINE const Bits* find_index(const Sighting& sighting) const {
    if (sighting.key == rule_.floor) return sighting.first;
    const Bits code = code_of(sighting.key);
    if (sighting.key != rule_.ceiling && code != 0) {
      return first_where(sighting,
                         [&](Vec<Bits> v) HWY_ATTR { return hn::Eq(v, splat<Bits>(code)); });
    }
    return first_where(sighting, [&](Vec<Bits> v) HWY_ATTR {
      return hn::RebindMask(Tag<Bits>(), hn::Eq(ordering_.challenge(v), splat<Key>(sighting.key)));
    });
  }

 private:
  static constexpr int64_t block = tuning::search_chunk_bytes / sizeof(Bits);
  static constexpr int64_t stage_length = tuning::stage_bytes / 4 / sizeof(Bits);
  static_assert(tuning::one_pass_vectors <= INT8_MAX, "a byte lane counts the vectors");

  HWY_INLINE Candidate best_in_memory(const Bits* x, int64_t count) const {
    if (takes_one_pass(count)) return locate(x, count);
    const Sighting sighting = find_best_chunk(x, count);
    return {sighting.key, find_index(sighting) - x};
  }

  /// Calls `visit` with groups that cover all but the first vector. All but the last are aligned.
  template <class Visit>
  static HWY_INLINE void for_each_group(const Bits* x, int64_t count, const Visit& visit) {
    const auto read = [&](const Bits* at) HWY_ATTR {
      prefetch_after(at, group);
      const Vec<Bits> a = load(at);
      const Vec<Bits> b = load(at + width);
      const Vec<Bits> c = load(at + 2 * width);
      const Vec<Bits> d = load(at + 3 * width);
      std::atomic_signal_fence(std::memory_order_acq_rel);  // or GCC loads each for every use
      visit(a, b, c, d);
    };
    const Bits* last = x + count - group;
    const auto to_aligned = int64_t(-reinterpret_cast<uintptr_t>(x) / sizeof(Bits) % width);
    for (const Bits* at = x + to_aligned; at < last; at += group) read(at);
    read(last);
  }

  template <class Measure>
  static HWY_INLINE Vec<Key> greatest(const Bits* x, int64_t count, const Measure& measure) {
    Vec<Key> best = measure(load(x));
    for_each_group(x, count, [&](auto a, auto b, auto c, auto d) HWY_ATTR {
      best =
          hn::Max(best, hn::Max(hn::Max(measure(a), measure(b)), hn::Max(measure(c), measure(d))));
    });
    return best;
  }

  /// Ranks, among which is the best. Once a zero would lose, so would floats of the wrong sign.
  HWY_INLINE Vec<Key> contending_keys(const Bits* x, int64_t count, bool zero_could_win) const {
    if (!job_.order.format.is_float()) {
      const Vec<Bits> flip = splat<Bits>(rule_.flip);
      return greatest(x, count, [&](Vec<Bits> v) HWY_ATTR { return as<Key>(hn::Xor(v, flip)); });
    }
    if (job_.order.format.has_negative_zero()) {
      // Between floats of one sign, keys follow the bits. So the winner is among three extremes of
      // the bits, which cost less than keys, unless a NaN that is to be ignored hides it.
      Vec<Bits> highest = load(x);
      Vec<Bits> lowest = highest;
      Vec<Bits> most_positive = highest;
      for_each_group(x, count, [&](auto a, auto b, auto c, auto d) HWY_ATTR {
        highest = hn::Max(highest, hn::Max(hn::Max(a, b), hn::Max(c, d)));
        if (zero_could_win) lowest = hn::Min(lowest, hn::Min(hn::Min(a, b), hn::Min(c, d)));
        most_positive = signed_max(most_positive, signed_max(signed_max(a, b), signed_max(c, d)));
      });
      const Vec<Key> high = ordering_.raw_key(highest);
      const Vec<Key> positive = ordering_.raw_key(most_positive);
      if (job_.order.nan == NanPolicy::propagate ||
          hn::AllTrue(Tag<Key>(), hn::Gt(hn::Min(high, positive), ordering_.floor()))) {
        return ordering_.tie_nans(hn::Max(hn::Max(high, positive), ordering_.raw_key(lowest)));
      }
    }
    return ordering_.tie_nans(
        greatest(x, count, [&](Vec<Bits> v) HWY_ATTR { return ordering_.raw_key(v); }));
  }

  template <class Test>
  static HWY_INLINE const Bits* first_where(const Sighting& sighting, const Test& test) {
    const Bits* x = sighting.first;
    const int64_t count = sighting.length;
    const Tag<Bits> d;
    const auto found = [&](int64_t at) HWY_ATTR { return test(load(x + at)); };
    int64_t at = 0;
    for (; at < count - group; at += group) {
      const auto early = hn::Or(found(at), found(at + width));
      if (!hn::AllFalse(d, hn::Or(early, hn::Or(found(at + 2 * width), found(at + 3 * width)))))
        break;
    }
    at = std::min(at, count - group);
    // Without branches, which would go either way.
    const int64_t past_one = hn::AllFalse(d, found(at));
    const int64_t past_two = past_one & int64_t{hn::AllFalse(d, found(at + width))};
    const int64_t past_three = past_two & int64_t{hn::AllFalse(d, found(at + 2 * width))};
    at += (past_one + past_two + past_three) * width;
    return x + at + std::max<int64_t>(hn::FindFirstTrue(d, found(at)), 0);
  }

  HWY_NOINLINE Candidate best_in_copy(int64_t offset, int64_t stride, int64_t count) const {
    HWY_ALIGN Bits stage[stage_length];
    store<Bits>(splat<Bits>(0), stage);
    copy_({stage, 0, 1}, {const_cast<Bits*>(static_cast<const Bits*>(job_.x)) + offset, 0, stride},
          1, count, sizeof(Bits));
    return best_in_memory(stage, count);
  }

  const ReduceJob& job_;
  StridedCopy copy_;
  rules::Ordering<Bits> rule_;
  Ordering<Bits> ordering_;
  Key key_of_zero_ = rule_.key(0);
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
