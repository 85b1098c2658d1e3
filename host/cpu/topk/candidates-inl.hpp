/// The elements of a row that may still be among its winners. They stay in the row's order until
/// the very end, so the earlier of two equal keys is always the one that comes first.
#if defined(NAN8_CPU_TOPK_CANDIDATES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_TOPK_CANDIDATES_INL
#undef NAN8_CPU_TOPK_CANDIDATES_INL
#else
#define NAN8_CPU_TOPK_CANDIDATES_INL
#endif

#include <algorithm>
#include <bit>
#include <span>

#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/topk/counting-inl.hpp"
#include "host/cpu/topk/radix_sort.hpp"
#include "host/plan/topk/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// A search takes this many elements at a time, with a bit for each.
inline constexpr int64_t word_length = 64;

template <class Key>
class Candidates {
 public:
  Candidates(const TopKJob& job, Scratch& scratch)
      : k_(job.k), limit_(std::max(tuning::candidates_per_winner * k_, word_length)) {
    const int64_t room = std::min(limit_ + word_length, job.length) + lanes<Key> + per_step;
    const int64_t to_sort = std::min(std::max(k_, tuning::keys_cut_by_pairs) + lanes<Key>, room);
    held_ = {scratch.take<Key>(room), scratch.take<int64_t>(room)};
    spare_ = {scratch.take<Key>(to_sort), scratch.take<int64_t>(to_sort)};
  }

  void clear() { count_ = 0; }

  /// There is room for another word's worth unless this is true.
  bool is_full() const { return count_ >= limit_; }

  /// Adds `first` plus the number of each bit that is set. Their keys have to be filled in later.
  HWY_INLINE void add_positions(int64_t first, uint64_t word) {
    int64_t* next = held_.positions + count_;
    count_ += std::popcount(word);
    do {
      for (int64_t i = 0; i < per_step; ++i, word &= word - 1) {
        *next++ = first + std::countr_zero(word);
      }
    } while (word != 0);
  }

  /// Gives each candidate from number `first` on the key for its position.
  template <class KeyAt>
  HWY_INLINE void fill_in_keys(int64_t first, const KeyAt& key_at) const {
    const auto [keys, positions] = held_;
    for (int64_t i = first, end = count_; i < end; ++i) keys[i] = key_at(positions[i]);
  }

  int64_t count() const { return count_; }

  /// Keeps the best k, of at least that many. Returns a key that they all reach.
  HWY_NOINLINE Key cut() {
    const auto [keys, positions] = held_;
    const PaddedKeys<Key> padded(keys, count_);
    const Key bar = padded.bar_for(k_);
    int64_t room_for_ties = k_ - padded.count_above(bar);
    int64_t kept = 0;
    for (int64_t i = 0, end = count_; i < end; ++i) {
      const Key key = keys[i];
      keys[kept] = key;
      positions[kept] = positions[i];
      const int64_t is_kept_tie = int64_t{key == bar} & int64_t{room_for_ties > 0};
      room_for_ties -= is_kept_tie;
      kept += int64_t{key > bar} | is_kept_tie;
    }
    count_ = kept;
    return bar;
  }

  void drop_losers() {
    if (count_ > k_) cut();
  }

  /// Takes in those of a later part of the row, which has dropped its losers.
  void merge(const Candidates& later) {
    std::copy_n(later.held_.keys, later.count_, held_.keys + count_);
    std::copy_n(later.held_.positions, later.count_, held_.positions + count_);
    count_ += later.count_;
    drop_losers();
  }

  /// The winners' positions. After this the candidates have to be cleared.
  HWY_NOINLINE std::span<const int64_t> list_winners(bool by_index) {
    // Sorting a few losers along with the winners costs less than dropping them.
    if (by_index || count_ > tuning::keys_cut_by_pairs) drop_losers();
    const auto winners = size_t(std::min(count_, k_));
    if (by_index) return {held_.positions, winners};
    if (count_ > tuning::vectors_sorted_by_pairs * lanes<Key>) {
      return {radix_sort(held_, spare_, count_), winners};
    }
    const auto [places, sorted] = spare_;
    const int64_t* positions = held_.positions;
    PaddedKeys<Key>(held_.keys, count_).find_places(places);
    for (int64_t i = 0, end = count_; i < end; ++i) sorted[places[i]] = positions[i];
    return {sorted, winners};
  }

 private:
  /// How many bits a word has set can't be predicted. So this many positions are written whether
  /// or not it has them, and the surplus is overwritten later.
  static constexpr int64_t per_step = 4;

  int64_t k_;
  int64_t limit_;
  int64_t count_ = 0;
  KeysAndPositions<Key> held_{};
  KeysAndPositions<Key> spare_{};
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
