/// Takes the rows of a top-k from `x` to the outputs, whatever their strides.
#if defined(NAN8_CPU_TOPK_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_TOPK_ROWS_INL
#undef NAN8_CPU_TOPK_ROWS_INL
#else
#define NAN8_CPU_TOPK_ROWS_INL
#endif

#include <algorithm>
#include <cstdlib>

#include "host/cpu/runtime/strided_copy.hpp"
#include "host/cpu/topk/search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Gives contiguous copies of strided rows. Where the next rows lie beside it in memory, as a
/// matrix's columns do, it copies them too, and keeps them for the next requests.
template <class Bits>
class RowStage {
 public:
  RowStage(const TopKJob& job, StridedCopy copy, Scratch& scratch)
      : job_(job),
        copy_(copy),
        capacity_(job.along[TopKJob::in_x] == 1
                      ? 0
                      : std::min(tuning::topk_stage_bytes / int64_t{sizeof(Bits)},
                                 job.length * std::min(most_neighbours, job.rows.size()))),
        stage_(scratch.take<Bits>(capacity_)) {}

  int64_t capacity() const { return capacity_; }

  /// `x` is the row's column 0. The range has `capacity` elements at most.
  HWY_NOINLINE const Bits* copy_of(int64_t row, const Bits* x, TopKJob::Range range) {
    if (row < first_row_ || row >= first_row_ + rows_ || range.begin < held_.begin ||
        range.end > held_.end) {
      const int64_t length = range.end - range.begin;
      const int64_t along = job_.along[TopKJob::in_x];
      const int64_t across = job_.rows.axis[0].stride[TopKJob::in_x];
      const int64_t neighbours = across != 0 ? most_neighbours / std::abs(across) : 0;
      rows_ =
          std::clamp<int64_t>(neighbours, 1, std::min(job_.rows.run_from(row), capacity_ / length));
      first_row_ = row;
      held_ = range;
      copy_({stage_, length, 1}, {const_cast<Bits*>(x) + range.begin * along, across, along}, rows_,
            length, sizeof(Bits));
    }
    return stage_ + (row - first_row_) * (held_.end - held_.begin) + (range.begin - held_.begin);
  }

 private:
  static constexpr int64_t most_neighbours = tuning::topk_neighbour_bytes / sizeof(Bits);

  const TopKJob& job_;
  StridedCopy copy_;
  int64_t capacity_;
  Bits* stage_;
  int64_t first_row_ = 0;
  int64_t rows_ = 0;
  TopKJob::Range held_{};
};

/// One thread's part of a top-k.
template <class Bits>
class RowSelector {
 public:
  using Found = Candidates<WideKey<Bits>>;

  RowSelector(const TopKJob& job, StridedCopy copy, Scratch& scratch)
      : job_(job), search_(job, scratch), found_(job, scratch), stage_(job, copy, scratch) {}

  /// The candidates in a range of a row. They are good until the next call.
  HWY_NOINLINE Found& search(int64_t row, TopKJob::Range range) {
    search_.start(found_);
    for (int64_t begin = range.begin; begin < range.end;) {
      const bool is_strided = stage_.capacity() > 0;
      const int64_t end = is_strided ? std::min(begin + stage_.capacity(), range.end) : range.end;
      const Bits* x = static_cast<const Bits*>(job_.x) + job_.rows.offsets(row)[TopKJob::in_x];
      x = is_strided ? stage_.copy_of(row, x, {begin, end}) : x + begin;
      if (!search_.read(x, begin, end - begin, found_)) break;
      begin = end;
    }
    return found_;
  }

  /// `begin` is the start of the row's range.
  HWY_NOINLINE void write(int64_t row, int64_t begin, Found& found) const {
    const std::span<const int64_t> winners = found.list_winners(job_.by_index);
    const Offsets at = job_.rows.offsets(row);
    const int64_t base = job_.relative ? begin : 0;
    const auto index = [=](int64_t column) { return column - base; };
    if (job_.index_bytes == 8) {
      fill<int64_t>(job_.indices, TopKJob::in_indices, at, winners, index, -1);
    } else {
      fill<int32_t>(job_.indices, TopKJob::in_indices, at, winners, index, -1);
    }
    if (job_.values == nullptr) return;
    const auto value = [x = static_cast<const Bits*>(job_.x), origin = at[TopKJob::in_x],
                        stride = job_.along[TopKJob::in_x]](int64_t column) {
      return x[origin + column * stride];
    };
    fill<Bits>(job_.values, TopKJob::in_values, at, winners, value, Bits(job_.padding));
  }

 private:
  template <class T, class Result>
  HWY_INLINE void fill(void* output, TopKJob::Operand operand, const Offsets& at,
                       std::span<const int64_t> winners, Result result, T padding) const {
    T* HWY_RESTRICT out = static_cast<T*>(output) + at[operand];
    const int64_t stride = job_.along[operand];
    const int64_t k = job_.k;
    int64_t i = 0;
    for (; i < std::ssize(winners); ++i) out[i * stride] = T(result(winners[i]));
    for (; i < k; ++i) out[i * stride] = padding;
  }

  const TopKJob& job_;
  TopKSearch<Bits> search_;
  Found found_;
  RowStage<Bits> stage_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
