/// Finds the best row for each column of a matrix, with a lane for each column.
///
/// A pass takes a few rows. It goes down them with one vector of columns, whose winners stay in
/// registers meanwhile, and then moves on to the next. So memory is read nearly in its own order.
/// A lane notes its winner's row in an integer as narrow as the elements, which can't count far.
/// The rows are therefore taken in laps, after each of which those notes become 64-bit positions.
#if defined(NAN8_CPU_REDUCE_FEATURE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FEATURE_SEARCH_INL
#undef NAN8_CPU_REDUCE_FEATURE_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_FEATURE_SEARCH_INL
#endif

#include <algorithm>
#include <limits>

#include "host/cpu/reduce/feature_winners-inl.hpp"
#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/runtime/strided_copy.hpp"
#include "host/cpu/simd/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class FeatureSearch {
  using Key = Signed<Bits>;
  static constexpr int64_t width = lanes<Bits>;
  static constexpr int64_t stage_length = tuning::reduce_stage_bytes / sizeof(Bits);

 public:
  /// For up to `capacity` columns, which is a whole number of vectors.
  FeatureSearch(const ReduceJob& job, StridedCopy copy, Scratch& scratch, int64_t capacity)
      : ordering_(rules::Ordering<Bits>(job.order)),
        job_(job),
        copy_(copy),
        row_in_lap_(scratch.take<Key>(capacity)),
        stage_(scratch.take<Bits>(std::min(std::max(tuning::rows_per_pass * capacity, stage_length),
                                           job.segments.positions * capacity))) {}

  int64_t columns() const { return columns_; }

  void set_columns(int64_t columns) {
    columns_ = columns;
    padded_columns_ = round_up(columns, width);
    rows_per_pass_ = std::clamp<int64_t>(stage_length / padded_columns_, tuning::rows_per_pass,
                                         std::numeric_limits<int8_t>::max());
  }

  /// The first row is at `origin` in `x`, and has the position `begin`. There is at least one.
  void search(int64_t origin, int64_t stride, int64_t begin, int64_t rows,
              FeatureWinners<Bits>& winners) const {
    winners.count = columns_;
    constexpr int64_t lap = std::min<int64_t>(std::numeric_limits<Key>::max(), 1 << 30);
    for (int64_t lap_start = 0; lap_start < rows; lap_start += lap) {
      const int64_t lap_rows = std::min(lap, rows - lap_start);
      for (int64_t row = 0; row < lap_rows; row += rows_per_pass_) {
        const Pass pass{row, std::min(rows_per_pass_, lap_rows - row), lap_start + row == 0};
        read_rows(origin + (lap_start + row) * stride, stride, pass, winners);
      }
      const int64_t count = padded_columns_;
      const int64_t base = begin + lap_start;
      const Key* HWY_RESTRICT row_in_lap = row_in_lap_;
      int64_t* HWY_RESTRICT position = winners.position;
      for (int64_t i = 0; i < count; ++i) {
        if (lap_start == 0 || row_in_lap[i] >= 0) position[i] = base + row_in_lap[i];
      }
    }
  }

 private:
  struct Pass {
    int64_t first_row;  ///< within the lap
    int64_t rows;
    bool is_first;  ///< of the whole search
  };

  /// Rows that are strided, or whose last vector would reach past `x`, are copied first.
  HWY_INLINE void read_rows(int64_t offset, int64_t stride, Pass pass,
                            const FeatureWinners<Bits>& winners) const {
    const Bits* x = static_cast<const Bits*>(job_.x) + offset;
    const int64_t column_stride = job_.features.axis[0].stride[ReduceJob::in_x];
    const int64_t highest_row = offset + std::max<int64_t>((pass.rows - 1) * stride, 0);
    if (column_stride == 1 && highest_row + padded_columns_ <= job_.x_limit) {
      return run_pass(x, stride, pass, winners);
    }
    copy_({stage_, padded_columns_, 1}, {const_cast<Bits*>(x), stride, column_stride}, pass.rows,
          columns_, sizeof(Bits));
    run_pass(stage_, padded_columns_, pass, winners);
  }

  HWY_NOINLINE void run_pass(const Bits* x, int64_t stride, Pass pass,
                             const FeatureWinners<Bits>& winners) const {
    const Ordering<Bits> ordering = ordering_;
    Key* const keys = winners.key;
    Bits* const values = winners.value;
    Key* const row_in_lap = row_in_lap_;
    const int64_t count = padded_columns_;
    const int64_t ahead = rows_per_pass_ * stride * int64_t{sizeof(Bits)};
    for (int64_t i = 0; i < count; i += width) {
      Leaders<Bits> leaders{ordering.floor(), splat<Key>(0)};
      Vec<Bits> value = load(x + i);
      if (!pass.is_first) {
        // Row -1 stands for a winner from an earlier lap.
        leaders = {load(keys + i), pass.first_row == 0 ? splat<Key>(-1) : load(row_in_lap + i)};
        value = load(values + i);
      }
      Vec<Key> this_row = splat<Key>(pass.first_row);
      for (int64_t row = 0; row < pass.rows; ++row) {
        const Bits* at = x + row * stride + i;
        prefetch_after<Cache::second>(at, 1, ahead);
        const Vec<Bits> element = load(at);
        value = select(leaders.meet(ordering.challenge(element), this_row), element, value);
        this_row = hn::Add(this_row, splat<Key>(1));
      }
      const auto& [key, found_in] = leaders;
      store<Key>(key, keys + i);
      store<Key>(found_in, row_in_lap + i);
      store<Bits>(value, values + i);
    }
  }

  Ordering<Bits> ordering_;
  const ReduceJob& job_;
  StridedCopy copy_;
  Key* row_in_lap_;
  Bits* stage_;
  int64_t columns_ = 0;
  int64_t padded_columns_ = 0;
  int64_t rows_per_pass_ = 0;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
