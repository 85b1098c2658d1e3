/// Selects among keys, and sorts a few, by counting comparisons. No key is moved, and no order of
/// the keys is a bad case.
#if defined(NAN8_CPU_TOPK_COUNTING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_TOPK_COUNTING_INL
#undef NAN8_CPU_TOPK_COUNTING_INL
#else
#define NAN8_CPU_TOPK_COUNTING_INL
#endif

#include <algorithm>
#include <limits>
#include <numeric>

#include "host/cpu/simd/vectors-inl.hpp"
#include "host/cpu/topk/tuning.hpp"
#include "host/plan/axes.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Keys of any width are widened to these, whose lanes can also count them.
template <class Bits>
using WideKey = std::conditional_t<sizeof(Bits) == 8, int64_t, int32_t>;

/// Some keys, with the lowest possible one after them up to the end of a vector.
template <class Key>
class PaddedKeys {
  static constexpr int64_t width = lanes<Key>;

 public:
  /// `keys` has room for a vector after the last.
  HWY_INLINE PaddedKeys(Key* keys, int64_t count)
      : keys_(keys), count_(count), padded_(round_up(count, width)) {
    store<Key>(splat<Key>(std::numeric_limits<Key>::min()), keys + count);
  }

  HWY_INLINE int64_t count_above(Key bar) const {
    Vec<Key> even = splat<Key>(0);
    Vec<Key> odd = even;
    int64_t i = 0;
    for (; i + width < padded_; i += 2 * width) {
      even = plus_one(even, hn::Gt(load(keys_ + i), splat<Key>(bar)));
      odd = plus_one(odd, hn::Gt(load(keys_ + i + width), splat<Key>(bar)));
    }
    if (i < padded_) even = plus_one(even, hn::Gt(load(keys_ + i), splat<Key>(bar)));
    return hn::GetLane(hn::SumOfLanes(Tag<Key>(), hn::Add(even, odd)));
  }

  /// A bar that at least `k` keys reach, and at most `k` exceed. There are `k` keys or more.
  HWY_INLINE Key bar_for(int64_t k) const {
    return count_ <= tuning::keys_cut_by_pairs ? bar_by_pairs(k) : bar_by_bisection(k);
  }

  /// Gives each key its place in a stable sort, greatest first: the number of keys ahead of it.
  HWY_INLINE void find_places(Key* places) const {
    const Vec<Key> lane = hn::Iota(Tag<Key>(), 0);
    for (int64_t i = 0; i < padded_; i += width) {
      const Vec<Key> own = load(keys_ + i);
      Vec<Key> behind = splat<Key>(0);  // of the keys in earlier vectors, which win ties
      Vec<Key> ahead = behind;          // of the rest
      for (int64_t j = 0; j < i; ++j) behind = plus_one(behind, hn::Gt(own, splat<Key>(keys_[j])));
      for (int64_t j = 0; j < width; ++j) {
        const Vec<Key> other = splat<Key>(keys_[i + j]);
        const auto wins_a_tie = hn::And(hn::Eq(other, own), hn::Gt(lane, splat<Key>(j)));
        ahead = plus_one(ahead, hn::Or(hn::Gt(other, own), wins_a_tie));
      }
      ahead = hn::Add(ahead, greater_than(own, i + width));
      store<Key>(hn::Add(ahead, hn::Sub(splat<Key>(i), behind)), places + i);
    }
  }

 private:
  template <class Mask>
  static HWY_INLINE Vec<Key> plus_one(Vec<Key> counts, Mask where) {
    return hn::Sub(counts, hn::VecFromMask(Tag<Key>(), where));
  }

  /// For each lane of `own`, how many of the keys from number `first` on are greater.
  HWY_INLINE Vec<Key> greater_than(Vec<Key> own, int64_t first) const {
    Vec<Key> even = splat<Key>(0);
    Vec<Key> odd = even;
    for (int64_t j = first; j < padded_; j += 2) {
      even = plus_one(even, hn::Gt(splat<Key>(keys_[j]), own));
      odd = plus_one(odd, hn::Gt(splat<Key>(keys_[j + 1]), own));
    }
    return hn::Add(even, odd);
  }

  /// The least of the keys that fewer than `k` others exceed.
  HWY_INLINE Key bar_by_pairs(int64_t k) const {
    Vec<Key> least = splat<Key>(std::numeric_limits<Key>::max());
    for (int64_t i = 0; i < padded_; i += width) {
      const Vec<Key> own = load(keys_ + i);
      least = select(hn::Lt(greater_than(own, 0), splat<Key>(k)), hn::Min(least, own), least);
    }
    return hn::GetLane(hn::MinOfLanes(Tag<Key>(), least));
  }

  /// Each count halves the range that the k-th key lies in, so a key's bits limit their number.
  HWY_NOINLINE Key bar_by_bisection(int64_t k) const {
    Vec<Key> least = load(keys_ + count_ - width);
    Vec<Key> greatest = least;
    for (int64_t i = 0; i + width < count_; i += width) {
      least = hn::Min(least, load(keys_ + i));
      greatest = hn::Max(greatest, load(keys_ + i));
    }
    Key low = hn::GetLane(hn::MinOfLanes(Tag<Key>(), least));
    Key high = hn::GetLane(max_of_lanes(greatest));
    while (low < high) {
      const Key middle = std::midpoint(low, high);
      const int64_t above = count_above(middle);
      if (above == k) return middle + 1;
      low = above > k ? middle + 1 : low;
      high = above > k ? high : middle;
    }
    return low;
  }

  const Key* keys_;
  int64_t count_;
  int64_t padded_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
