/// Finds the best of some gathered rows for each column, with a lane for each column.
///
/// No hardware can foresee which row comes next, so the time would go in waiting for memory. Here
/// each load is paired with a prefetch of the same columns one pass further along the line, even if
/// that row belongs to a later segment. A pass takes several vectors of columns at once, since it
/// has to fetch each row's address and can't predict where a segment ends.
#if defined(NAN8_CPU_REDUCE_GATHERED_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_GATHERED_SEARCH_INL
#undef NAN8_CPU_REDUCE_GATHERED_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_GATHERED_SEARCH_INL
#endif

#include <algorithm>
#include <array>

#include "host/cpu/reduce/feature_winners-inl.hpp"
#include "host/cpu/reduce/row_addresses.hpp"
#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/simd/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class GatheredSearch {
  using Key = Signed<Bits>;
  static constexpr int64_t width = lanes<Bits>;

 public:
  /// For up to `capacity` columns, which is a whole number of vectors.
  GatheredSearch(const ReduceJob& job, StridedCopy copy, Scratch& scratch, int64_t capacity)
      : rule_(job.order),
        ordering_(rule_),
        wants_positions_(job.indices != nullptr),
        rows_per_pass_(std::clamp(tuning::gathered_pass_bytes / (capacity * int64_t{sizeof(Bits)}),
                                  tuning::rows_per_pass, tuning::most_gathered_rows)),
        row_in_pass_(scratch.take<Key>(capacity)),
        addresses_(job, copy, scratch, capacity, tuning::passes_per_window * rows_per_pass_) {}

  void move_to(int64_t origin, int64_t columns) {
    columns_ = columns;
    padded_columns_ = columns == 1 ? 1 : round_up(columns, width);
    addresses_.move_to(origin, columns, padded_columns_);
  }

  /// The range isn't empty.
  HWY_NOINLINE void search(int64_t begin, int64_t end, FeatureWinners<Bits>& winners) {
    winners.count = columns_;
    for (int64_t first = begin; first < end; first += rows_per_pass_) {
      const int64_t count = std::min(rows_per_pass_, end - first);
      const Pass pass{addresses_.from(first, count + rows_per_pass_), first, count, first == begin};
      if (columns_ == 1) {
        search_one_column(pass, winners);
      } else if (wants_positions_) {
        search_all_columns<true>(pass, winners);
        note_positions(pass, winners);
      } else {
        search_all_columns<false>(pass, winners);
      }
    }
  }

 private:
  struct Pass {
    const Bits* const* rows;
    int64_t first;  ///< the position of its first row
    int64_t count;
    bool is_first;  ///< of the whole search
  };

  template <bool WithPositions>
  HWY_INLINE void search_all_columns(const Pass& pass, const FeatureWinners<Bits>& winners) const {
    const int64_t columns = padded_columns_;
    int64_t at = 0;
    if constexpr (HWY_TARGET != HWY_EMU128) {  // where this would only lengthen the build
      for (; at + 4 * width <= columns; at += 4 * width) {
        search_columns<WithPositions, 4>(pass, at, winners);
      }
      if (at + 2 * width <= columns) {
        search_columns<WithPositions, 2>(pass, at, winners);
        at += 2 * width;
      }
    }
    for (; at < columns; at += width) search_columns<WithPositions, 1>(pass, at, winners);
  }

  /// Without positions, the best key is enough, and the value follows from it afterwards.
  template <bool WithPositions, int Vectors>
  HWY_INLINE void search_columns(const Pass pass, int64_t at,
                                 const FeatureWinners<Bits> winners) const {
    const Ordering<Bits> ordering = ordering_;
    const Bits* const* later_rows = pass.rows + rows_per_pass_;
    std::array<Leaders<Bits>, Vectors> leaders;
    std::array<Vec<Bits>, Vectors> values;
    for (int v = 0; v < Vectors; ++v) {
      const int64_t i = at + v * width;
      // Row -1 stands for a winner from an earlier pass.
      leaders[v].key = pass.is_first ? ordering.floor() : load(winners.key + i);
      leaders[v].iteration = splat<Key>(pass.is_first ? 0 : -1);
      values[v] = load((pass.is_first ? pass.rows[0] : winners.value) + i);
    }
    Vec<Key> this_row = splat<Key>(0);
    for (int64_t row = 0; row < pass.count; ++row) {
      prefetch_after(later_rows[row] + at, Vectors * width, 0);
      for (int v = 0; v < Vectors; ++v) {
        const Vec<Bits> element = load(pass.rows[row] + at + v * width);
        if constexpr (WithPositions) {
          const auto wins = leaders[v].meet(ordering.challenge(element), this_row);
          values[v] = select(wins, element, values[v]);
        } else {
          leaders[v].key = hn::Max(leaders[v].key, ordering.raw_key(element));
        }
      }
      this_row = hn::Add(this_row, splat<Key>(1));
    }
    for (int v = 0; v < Vectors; ++v) {
      const int64_t i = at + v * width;
      store<Key>(leaders[v].key, winners.key + i);
      store<Bits>(WithPositions ? values[v] : code_of(leaders[v].key), winners.value + i);
      if constexpr (WithPositions) store<Key>(leaders[v].iteration, row_in_pass_ + i);
    }
  }

  /// rules::Ordering::code_of, on a vector.
  HWY_INLINE Vec<Bits> code_of(Vec<Key> key) const {
    const Vec<Bits> x =
        hn::Xor(hn::Sub(as<Bits>(key), splat<Bits>(rule_.turn)), splat<Bits>(rule_.flip));
    return select(hn::Gt(x, splat<Bits>(rule_.pivot)), hn::Sub(splat<Bits>(rule_.mirror), x), x);
  }

  HWY_INLINE void note_positions(const Pass pass, const FeatureWinners<Bits>& winners) const {
    const Key* HWY_RESTRICT row = row_in_pass_;
    int64_t* HWY_RESTRICT position = winners.position;
    for (int64_t i = 0, count = padded_columns_; i < count; ++i) {
      position[i] = pass.is_first || row[i] >= 0 ? pass.first + row[i] : position[i];
    }
  }

  /// Every lane has the same element. A whole vector's load would often touch a second cache line.
  HWY_INLINE void search_one_column(const Pass pass, const FeatureWinners<Bits>& winners) const {
    const Ordering<Bits> ordering = ordering_;
    Leaders<Bits> leaders{pass.is_first ? ordering.floor() : splat<Key>(winners.key[0]),
                          splat<Key>(pass.is_first ? 0 : -1)};
    for (int64_t row = 0; row < pass.count; ++row) {
      __builtin_prefetch(pass.rows[row + rows_per_pass_]);
      leaders.meet(ordering.challenge(splat<Bits>(*pass.rows[row])), splat<Key>(row));
    }
    const Key best_row = hn::GetLane(leaders.iteration);
    if (best_row < 0) return;
    winners.key[0] = hn::GetLane(leaders.key);
    winners.value[0] = *pass.rows[best_row];
    winners.position[0] = pass.first + best_row;
  }

  rules::Ordering<Bits> rule_;
  Ordering<Bits> ordering_;
  bool wants_positions_;
  int64_t rows_per_pass_;
  Key* row_in_pass_;
  RowAddresses<Bits> addresses_;
  int64_t columns_ = 0;
  int64_t padded_columns_ = 0;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
