/// Finds the best of many contiguous elements. The first pass keeps no positions, and only notes
/// the chunk in which the best key first came. The second looks through that one chunk.
#if defined(NAN8_CPU_REDUCE_TWO_PASS_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_TWO_PASS_SEARCH_INL
#undef NAN8_CPU_REDUCE_TWO_PASS_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_TWO_PASS_SEARCH_INL
#endif

#include <algorithm>
#include <limits>

#include "host/cpu/reduce/best_keys-inl.hpp"
#include "host/cpu/reduce/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
struct BestChunk {
  int64_t key;
  const Bits* first;
  int64_t length;
};

template <class Bits>
class TwoPassSearch {
  using Key = Signed<Bits>;

 public:
  explicit TwoPassSearch(const rules::Order& order)
      : order_(order), rule_(order), ordering_(rule_) {}

  const Ordering<Bits>& ordering() const { return ordering_; }
  int64_t key_of(Bits code) const { return rule_.key(code); }
  Bits code_of(int64_t key) const { return rule_.code_of(Key(key)); }

  /// The first pass. `count` is four vectors at least.
  HWY_NOINLINE BestChunk<Bits> find_best_chunk(const Bits* x, int64_t count) const {
    constexpr int64_t chunk = tuning::search_chunk_bytes / sizeof(Bits);
    const Tag<Key> d;
    if (!hn::AllFalse(d, hn::Eq(ordering_.challenge(load(x)), ordering_.ceiling()))) {
      return {rule_.ceiling, x, four_vectors<Bits>};  // nothing can beat it
    }
    BestChunk<Bits> best{std::numeric_limits<int64_t>::min(), x, 0};
    do {
      const int64_t length = count < 2 * chunk ? count : chunk;
      const Vec<Key> keys = best_keys(order_, rule_, ordering_, x, length, best.key < key_of_zero_);
      if (best.length == 0 || !hn::AllFalse(d, hn::Gt(keys, splat<Key>(best.key)))) {
        best = {hn::GetLane(max_of_lanes(keys)), x, length};
      }
      x += length;
      count -= length;
    } while (count > 0 && best.key < rule_.ceiling);
    return best;
  }

  /// The second pass, which gives the first element with the chunk's key. It compares codes, except
  /// for zeros and NaNs, where several codes have one key.
  HWY_INLINE const Bits* find_winner(const BestChunk<Bits>& chunk) const {
    if (chunk.key == rule_.floor) return chunk.first;
    const Bits code = code_of(chunk.key);
    if (chunk.key != rule_.ceiling && code != 0) {
      return first_where(chunk, [&](Vec<Bits> v) HWY_ATTR { return hn::Eq(v, splat<Bits>(code)); });
    }
    return first_where(chunk, [&](Vec<Bits> v) HWY_ATTR {
      return hn::RebindMask(Tag<Bits>(), hn::Eq(ordering_.challenge(v), splat<Key>(chunk.key)));
    });
  }

 private:
  template <class Test>
  static HWY_INLINE const Bits* first_where(const BestChunk<Bits>& chunk, const Test& test) {
    constexpr int64_t width = lanes<Bits>;
    const Bits* x = chunk.first;
    const int64_t last = chunk.length - four_vectors<Bits>;
    const Tag<Bits> d;
    const auto found = [&](int64_t at) HWY_ATTR { return test(load(x + at)); };
    int64_t at = 0;
    for (; at < last; at += four_vectors<Bits>) {
      const auto early = hn::Or(found(at), found(at + width));
      if (!hn::AllFalse(d, hn::Or(early, hn::Or(found(at + 2 * width), found(at + 3 * width)))))
        break;
    }
    at = std::min(at, last);
    // Which of the four vectors has it can't be predicted, so this counts where it might branch.
    const int64_t past_one = hn::AllFalse(d, found(at));
    const int64_t past_two = past_one & int64_t{hn::AllFalse(d, found(at + width))};
    const int64_t past_three = past_two & int64_t{hn::AllFalse(d, found(at + 2 * width))};
    at += (past_one + past_two + past_three) * width;
    return x + at + std::max<int64_t>(hn::FindFirstTrue(d, found(at)), 0);
  }

  const rules::Order& order_;
  rules::Ordering<Bits> rule_;
  Ordering<Bits> ordering_;
  Key key_of_zero_ = rule_.key(0);
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
