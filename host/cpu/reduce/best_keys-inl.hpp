/// Finds the best key in a chunk of contiguous elements, but not where it is. Long rows spend
/// nearly all their time here.
#if defined(NAN8_CPU_REDUCE_BEST_KEYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_BEST_KEYS_INL
#undef NAN8_CPU_REDUCE_BEST_KEYS_INL
#else
#define NAN8_CPU_REDUCE_BEST_KEYS_INL
#endif

#include <atomic>

#include "host/cpu/simd/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// The elements that an iteration over a chunk reads, and so the fewest that a chunk can have.
template <class Bits>
inline constexpr int64_t four_vectors = 4 * lanes<Bits>;

/// Calls `visit` with four vectors at a time. They cover the chunk, except perhaps for its first
/// vector, and may cover some elements twice. All but the last four are aligned.
template <class Bits, class Visit>
HWY_INLINE void for_each_four_vectors(const Bits* x, int64_t count, const Visit& visit) {
  constexpr int64_t width = lanes<Bits>;
  const auto read = [&](const Bits* at) HWY_ATTR {
    prefetch_after(at, four_vectors<Bits>);
    const Vec<Bits> a = load(at);
    const Vec<Bits> b = load(at + width);
    const Vec<Bits> c = load(at + 2 * width);
    const Vec<Bits> d = load(at + 3 * width);
    std::atomic_signal_fence(std::memory_order_acq_rel);  // or GCC loads each for every use
    visit(a, b, c, d);
  };
  const Bits* last = x + count - four_vectors<Bits>;
  const auto to_aligned = int64_t(-reinterpret_cast<uintptr_t>(x) / sizeof(Bits) % width);
  for (const Bits* at = x + to_aligned; at < last; at += four_vectors<Bits>) read(at);
  read(last);
}

/// In each lane, the greatest `key_of` among the elements that passed through it.
template <class Bits, class KeyOf>
HWY_INLINE Vec<Signed<Bits>> greatest_keys(const Bits* x, int64_t count, const KeyOf& key_of) {
  Vec<Signed<Bits>> best = key_of(load(x));
  for_each_four_vectors(x, count, [&](auto a, auto b, auto c, auto d) HWY_ATTR {
    best = hn::Max(best, hn::Max(hn::Max(key_of(a), key_of(b)), hn::Max(key_of(c), key_of(d))));
  });
  return best;
}

/// Returns keys of the chunk's elements, with the best one in some lane. If the caller already has
/// a key that zero doesn't beat, it may clear `zero_could_win`, and keys below zero's may be
/// missed.
///
/// Most floats take a fast path. Among floats of one sign, the order follows the bits. So the
/// winner is the highest code read as unsigned (the most negative value), the highest read as
/// signed (the most positive) or the lowest (the nearest to zero). Those three cost an instruction
/// each, where a key costs five. Only a NaN that is to be ignored can hide the winner from them.
template <class Bits>
HWY_INLINE Vec<Signed<Bits>> best_keys(const rules::Order& order, const rules::Ordering<Bits>& rule,
                                       const Ordering<Bits>& ordering, const Bits* x, int64_t count,
                                       bool zero_could_win) {
  using Key = Signed<Bits>;
  if (!order.format.is_float()) {
    const Vec<Bits> flip = splat<Bits>(rule.flip);
    return greatest_keys(x, count, [&](Vec<Bits> v) HWY_ATTR { return as<Key>(hn::Xor(v, flip)); });
  }
  if (order.format.has_negative_zero()) {
    Vec<Bits> highest = load(x);
    Vec<Bits> lowest = highest;
    Vec<Bits> most_positive = highest;
    for_each_four_vectors(x, count, [&](auto a, auto b, auto c, auto d) HWY_ATTR {
      highest = hn::Max(highest, hn::Max(hn::Max(a, b), hn::Max(c, d)));
      if (zero_could_win) lowest = hn::Min(lowest, hn::Min(hn::Min(a, b), hn::Min(c, d)));
      most_positive = signed_max(most_positive, signed_max(signed_max(a, b), signed_max(c, d)));
    });
    const Vec<Key> high = ordering.raw_key(highest);
    const Vec<Key> positive = ordering.raw_key(most_positive);
    if (order.nan == NanPolicy::propagate ||
        hn::AllTrue(Tag<Key>(), hn::Gt(hn::Min(high, positive), ordering.floor()))) {
      return ordering.tie_nans(hn::Max(hn::Max(high, positive), ordering.raw_key(lowest)));
    }
  }
  return ordering.tie_nans(
      greatest_keys(x, count, [&](Vec<Bits> v) HWY_ATTR { return ordering.raw_key(v); }));
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
