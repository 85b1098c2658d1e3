/// Finds the candidates in a range of a row: the elements whose keys reach a bar, which only rises.
///
/// Two things raise it. When there are too many candidates they are cut back to the best k, and a
/// later element has to beat the worst of those. That alone would let every element of a rising
/// row pass. So the search also looks ahead: it deals the next window of elements into 2k groups,
/// and takes each group's best. The k-th of those is a bar that k elements are certain to reach.
/// With k = 2:
///
///     window   3 9 1 4   7 2 0 5   6 8 2 1
///     groups   7 9 2 5                        so the bar is 7, and 9, 7 and 8 are the candidates
#if defined(NAN8_CPU_TOPK_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_TOPK_SEARCH_INL
#undef NAN8_CPU_TOPK_SEARCH_INL
#else
#define NAN8_CPU_TOPK_SEARCH_INL
#endif

#include <algorithm>

#include "host/cpu/simd/rules-inl.hpp"
#include "host/cpu/topk/candidates-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class TopKSearch {
  using Key = Signed<Bits>;
  using Wide = WideKey<Bits>;
  static constexpr int64_t width = lanes<Bits>;

 public:
  TopKSearch(const TopKJob& job, Scratch& scratch)
      : rule_(job.order),
        ordering_(rule_),
        k_(job.k),
        groups_(round_up(tuning::groups_per_winner * k_, width)),
        window_(std::max(tuning::window_per_winner * k_, tuning::shortest_window)),
        best_of_group_(scratch.take<Key>(std::min(groups_, job.length))),
        widened_(scratch.take<Wide>(std::min(groups_, job.length) + lanes<Wide>)) {}

  void start(Candidates<Wide>& candidates) {
    candidates.clear();
    bar_ = rule_.floor;
  }

  /// Goes on through `count` contiguous elements, the first of which has the position `first`.
  /// Returns false if the winners are already certain.
  HWY_INLINE bool read(const Bits* x, int64_t first, int64_t count, Candidates<Wide>& candidates) {
    for (int64_t done = 0, looked_at = 0; done < count;) {
      if (done >= looked_at) {
        looked_at = std::min(done + window_, count);
        look_ahead(x + done, looked_at - done);
      }
      done += collect(x + done, first + done, count - done, candidates);
      if (!candidates.is_full()) continue;
      const Wide worst = candidates.cut();
      if (worst >= rule_.ceiling) return false;
      bar_ = std::max(bar_, Key(worst + 1));
    }
    return true;
  }

 private:
  /// Elements that don't fill a round of the groups are left out, which can only lower the bar.
  HWY_NOINLINE void look_ahead(const Bits* x, int64_t count) {
    const int64_t groups = groups_;
    if (count < 2 * groups) return;
    const Ordering<Bits> ordering = ordering_;
    Key* const best_of_group = best_of_group_;
    const int64_t last_round = count - groups;
    for (int64_t pass = 0; pass <= last_round; pass += tuning::rounds_per_pass * groups) {
      const int64_t last = std::min(pass + (tuning::rounds_per_pass - 1) * groups, last_round);
      for (int64_t i = 0; i < groups; i += width) {
        Vec<Key> best = pass == 0 ? ordering.floor() : load(best_of_group + i);
        for (int64_t round = pass; round <= last; round += groups) {
          prefetch_after(x + round + i, 1);
          best = hn::Max(best, ordering.raw_key(load(x + round + i)));
        }
        store<Key>(best, best_of_group + i);
      }
    }
    for (int64_t i = 0; i < groups; i += lanes<Wide>) {
      store<Wide>(load_widened(best_of_group + i), widened_ + i);
    }
    bar_ = std::max(bar_, rule_.tie_nans(Key(PaddedKeys<Wide>(widened_, groups).bar_for(k_))));
  }

  static HWY_INLINE Vec<Wide> load_widened(const Key* keys) {
    if constexpr (sizeof(Key) == sizeof(Wide)) {
      return load(keys);
    } else {
      return hn::PromoteTo(Tag<Wide>(), hn::LoadU(hn::Rebind<Key, Tag<Wide>>(), keys));
    }
  }

  /// Adds the elements that reach the bar until there is no room. Returns how many it has read.
  HWY_NOINLINE int64_t collect(const Bits* x, int64_t first, int64_t count,
                               Candidates<Wide>& candidates) const {
    const Ordering<Bits> ordering = ordering_;
    // Raw keys are cheaper, and only an ignored NaN's is below its key.
    const Key bar = bar_ == rule_.floor ? rule_.bottom : bar_;
    const auto below_bar = [&](const Bits* from) HWY_ATTR {
      return bits_of(hn::Lt(ordering.raw_key(load(from)), splat<Key>(bar)));
    };

    Candidates<Wide> found = candidates;  // a copy, which no store of a position can change
    int64_t done = 0;
    for (; done + word_length <= count && !found.is_full(); done += word_length) {
      prefetch_after(x + done, word_length);
      uint64_t below = 0;
#pragma GCC unroll 8
      for (int64_t i = 0; i < word_length; i += width) below |= below_bar(x + done + i) << i;
      if (~below != 0) found.add_positions(first + done, ~below);
    }
    if (done < count && !found.is_full()) {
      const int64_t rest = count - done;
      uint64_t below = ~uint64_t{0} << rest;
      if (bar != rule_.bottom) {
        int64_t i = 0;
        for (; i + width <= rest; i += width) below |= below_bar(x + done + i) << i;
        for (; i < rest; ++i) below |= uint64_t{rule_.raw_key(x[done + i]) < bar} << i;
      }
      found.add_positions(first + done, ~below);
      done = count;
    }
    // On a vector, since the scalar rule would branch on the sign.
    found.fill_in_keys(candidates.count(), [&](int64_t position) HWY_ATTR {
      return hn::GetLane(ordering.tie_nans(ordering.raw_key(splat<Bits>(x[position - first]))));
    });
    candidates = found;
    return done;
  }

  template <class Mask>
  static HWY_INLINE uint64_t bits_of(Mask mask) {
    uint64_t bits = 0;
    hn::StoreMaskBits(Tag<Key>(), mask, reinterpret_cast<uint8_t*>(&bits));
    return bits;
  }

  rules::Ordering<Bits> rule_;
  Ordering<Bits> ordering_;
  int64_t k_;
  int64_t groups_;
  int64_t window_;
  Key* best_of_group_;
  Wide* widened_;
  Key bar_ = 0;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
