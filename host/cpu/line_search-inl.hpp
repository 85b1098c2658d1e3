/// Finds the best element in a range of a line, with the lanes side by side along it.
#if defined(NAN8_CPU_LINE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_LINE_SEARCH_INL
#undef NAN8_CPU_LINE_SEARCH_INL
#else
#define NAN8_CPU_LINE_SEARCH_INL
#endif

#include <algorithm>

#include "host/cpu/rectangle.hpp"
#include "host/cpu/rules-inl.hpp"
#include "host/reduce_job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineSearch {
 public:
  LineSearch(const ReduceJob& job, CopyRectangle copy)
      : job_(job), copy_(copy), rule_(job.order), ordering_(rule_) {}

  const Ordering<Bits>& ordering() const { return ordering_; }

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
      winner = better(winner, {found.rank, begin + found.position});
      begin += count;
    }
    return winner;
  }

  /// Reads a whole vector even if `count` is less.
  Candidate best_in_memory(const Bits* x, int64_t count) const {
    if (count <= 2 * block) return locate(x, count);
    Vec<Rank> best_rank = ordering_.floor();
    int64_t best_block = 0;
    // Aligned blocks, except that the first and the last overlap their neighbours.
    const auto skew = int64_t(reinterpret_cast<uintptr_t>(x) / sizeof(Bits) % width);
    for (int64_t next = -skew; next < count; next += block) {
      const int64_t at = std::clamp<int64_t>(next, 0, count - block);
      const Vec<Rank> ranks = ordering_.rank_of_key(best_keys(x + at));
      if (hn::AllFalse(Tag<Rank>(), hn::Gt(ranks, best_rank))) continue;
      best_rank = max_of_lanes(ranks);
      best_block = at;
    }
    return {hn::GetLane(best_rank), best_block + locate(x + best_block, block).position};
  }

 private:
  using Rank = Signed<Bits>;
  static constexpr int64_t width = lanes<Bits>;
  static constexpr int64_t block = tuning::vectors_per_block * width;
  static constexpr int64_t stage_length = tuning::stage_bytes / 4 / sizeof(Bits);
  static_assert(2 * tuning::vectors_per_block <= INT8_MAX, "a byte lane counts the vectors");

  /// The greatest key in each lane of a block.
  HWY_INLINE Vec<Rank> best_keys(const Bits* x) const {
    if (job_.order.format.has_negative_zero()) {
      // Between floats of one sign, keys follow the bits. So the winner is among three extremes of
      // the bits, which cost less than keys, unless a NaN that is to be ignored hides it.
      Vec<Bits> highest = load(x);
      Vec<Bits> lowest = highest;
      Vec<Rank> most_positive = as<Rank>(highest);
#pragma GCC unroll 2
      for (const Bits* pair = x; pair < x + block; pair += 2 * width) {
        prefetch_after(pair, 2 * width);
        const Vec<Bits> a = load(pair);
        const Vec<Bits> b = load(pair + width);
        highest = hn::Max(highest, hn::Max(a, b));
        lowest = hn::Min(lowest, hn::Min(a, b));
        most_positive = hn::Max(most_positive, hn::Max(as<Rank>(a), as<Rank>(b)));
      }
      const Vec<Rank> high = ordering_.key(highest);
      const Vec<Rank> positive = ordering_.key(as<Bits>(most_positive));
      if (job_.order.nan == NanPolicy::propagate ||
          hn::AllTrue(Tag<Rank>(), hn::Gt(hn::Min(high, positive), ordering_.floor()))) {
        return hn::Max(hn::Max(high, positive), ordering_.key(lowest));
      }
    }
    Vec<Rank> best = ordering_.floor();
#pragma GCC unroll 2
    for (const Bits* pair = x; pair < x + block; pair += 2 * width) {
      prefetch_after(pair, 2 * width);
      best = hn::Max(best, hn::Max(ordering_.key(load(pair)), ordering_.key(load(pair + width))));
    }
    return best;
  }

  HWY_NOINLINE Candidate best_in_copy(int64_t offset, int64_t stride, int64_t count) const {
    HWY_ALIGN Bits stage[stage_length];
    store<Bits>(splat<Bits>(0), stage);
    copy_({stage, 0, 1}, {const_cast<Bits*>(static_cast<const Bits*>(job_.x)) + offset, 0, stride},
          1, count, sizeof(Bits));
    return best_in_memory(stage, count);
  }

  HWY_INLINE Candidate locate(const Bits* x, int64_t count) const {
    const Tag<Rank> d;
    const Vec<Rank> floor = ordering_.floor();
    prefetch_after(x, width);
    const Vec<Rank> first = hn::Max(ordering_.challenge(load(x)), floor);
    // Steps count down, so that the earliest is the greatest.
    Leaders<Bits> leaders{hn::IfThenElse(hn::FirstN(d, std::min(count, width)), first, floor),
                          hn::Zero(d)};
    Vec<Rank> step = hn::Zero(d);
    const int64_t last = std::max<int64_t>(count - width, 0);
    for (int64_t at = width; at < count; at += width) {
      prefetch_after(x + at, width);
      step = hn::Sub(step, splat<Rank>(1));
      leaders.meet(ordering_.challenge(load(x + std::min(at, last))), step);
    }
    const Vec<Rank> rank = max_of_lanes(leaders.rank);
    const Vec<Rank> steps =
        hn::IfThenElse(hn::Eq(leaders.rank, rank), leaders.step, splat<Rank>(rule_.bottom));
    const Vec<Rank> earliest = max_of_lanes(steps);
    const auto lane = int64_t(hn::FindKnownFirstTrue(d, hn::Eq(steps, earliest)));
    return {hn::GetLane(rank), std::min(-int64_t{hn::GetLane(earliest)} * width, last) + lane};
  }

  const ReduceJob& job_;
  CopyRectangle copy_;
  rules::Ordering<Bits> rule_;
  Ordering<Bits> ordering_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
