/// The best element so far of each feature in a tile.
#if defined(NAN8_CPU_REDUCE_FEATURE_WINNERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FEATURE_WINNERS_INL
#undef NAN8_CPU_REDUCE_FEATURE_WINNERS_INL
#else
#define NAN8_CPU_REDUCE_FEATURE_WINNERS_INL
#endif

#include <algorithm>

#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/simd/vectors-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
struct FeatureWinners {
  int64_t count = 0;  ///< of features, or 0 before the first row
  int64_t* position;
  Signed<Bits>* key;
  Bits* value;

  FeatureWinners() = default;

  /// `capacity` is a whole number of vectors.
  FeatureWinners(Scratch& scratch, int64_t capacity)
      : position(scratch.take<int64_t>(capacity)),
        key(scratch.take<Signed<Bits>>(capacity)),
        value(scratch.take<Bits>(capacity)) {}

  void clear() { count = 0; }

  /// Takes in the winners of later rows.
  void merge(const FeatureWinners& later) {
    for (int64_t i = 0; i < later.count; ++i) {
      if (count == 0 || later.key[i] > key[i]) set(i, later, i, later.position[i]);
    }
    count = std::max(count, later.count);
  }

  /// Makes the winner of `other`'s feature `from`, which lies at `at`, that of feature `i`.
  void set(int64_t i, const FeatureWinners& other, int64_t from, int64_t at) const {
    key[i] = other.key[from];
    value[i] = other.value[from];
    position[i] = at;
  }
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
