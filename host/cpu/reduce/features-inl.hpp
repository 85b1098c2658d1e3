/// Reduces segments of rows, with a lane for each feature. Memory is read in its own order.
#if defined(NAN8_CPU_REDUCE_FEATURES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FEATURES_INL
#undef NAN8_CPU_REDUCE_FEATURES_INL
#else
#define NAN8_CPU_REDUCE_FEATURES_INL
#endif

#include <algorithm>
#include <limits>

#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/runtime/strided_copy.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Works on one block of the innermost feature axis.
template <class Bits>
class FeatureReducer {
  using Key = Signed<Bits>;
  static constexpr int64_t block = tuning::feature_chunk;
  static constexpr int64_t width = lanes<Bits>;

 public:
  struct Partial {
    int64_t count = 0;  ///< of features, or 0 before the first row
    HWY_ALIGN Key key[block];
    HWY_ALIGN Bits value[block];
    HWY_ALIGN int64_t position[block];

    void merge(const Partial& later) {
      for (int64_t i = 0; i < later.count; ++i) {
        if (count == 0 || later.key[i] > key[i]) {
          key[i] = later.key[i];
          value[i] = later.value[i];
          position[i] = later.position[i];
        }
      }
      count = std::max(count, later.count);
    }
  };

  static int64_t block_count(const ReduceJob& job) {
    const int64_t extent = job.features.axis[0].extent;
    return job.features.size() / extent * divide_up(extent, block);
  }

  FeatureReducer(const ReduceJob& job, StridedCopy copy, int64_t block_index)
      : job_(job),
        copy_(copy),
        ordering_(rules::Ordering<Bits>(job.order)),
        guard_(job.value_guard<Bits>()) {
    const int64_t extent = job.features.axis[0].extent;
    const int64_t blocks_across = divide_up(extent, block);
    const int64_t even_block = round_up(divide_up(extent, blocks_across), width);  // for threads
    const int64_t first = block_index % blocks_across * even_block;
    origin_ = job.features.offsets(block_index / blocks_across * extent + first);
    set_count(std::min(even_block, extent - first));
    const bool is_dense = job.features.axis[0].stride[ReduceJob::in_x] == 1 &&
                          job.line.axis[0].stride[ReduceJob::in_x] == count_;
    if (is_dense && count_ < 2 * width)
      joined_rows_ = tuning::joined_row_bytes / sizeof(Bits) / count_;
  }

  void reduce(int64_t begin, int64_t end, Partial& partial) const {
    partial.count = 0;
    if (begin == end) return;
    const int64_t origin = origin_[ReduceJob::in_x] + job_.line.offsets(begin)[ReduceJob::in_x];
    if (joined_rows_ > 1 && end - begin > joined_rows_ * tuning::fewest_joined_rows) {
      return reduce_joined(origin, begin, end - begin, partial);
    }
    reduce_rows(origin, job_.line.axis[0].stride[ReduceJob::in_x], begin, end - begin, partial);
  }

  void write(int64_t segment, const Partial& partial) const {
    const Offsets slot = job_.slots.offsets(segment);
    if (job_.values != nullptr) {
      const auto guard = guard_;
      const auto empty = Bits(job_.empty);
      if (partial.count == 0) {
        fill<Bits>(job_.values, ReduceJob::in_values, slot, [&](int64_t) { return empty; });
      } else {
        fill<Bits>(job_.values, ReduceJob::in_values, slot,
                   [&](int64_t i) { return guard(partial.value[i]); });
      }
    }
    if (job_.index_bytes == 8) write_indices<int64_t>(segment, slot, partial);
    if (job_.index_bytes == 4) write_indices<int32_t>(segment, slot, partial);
  }

  void reduce_and_write(int64_t segment, int64_t end) const {
    Partial partial;
    for (; segment < end; ++segment) {
      reduce(job_.segments.offset(segment), job_.segments.offset(segment + 1), partial);
      write(segment, partial);
    }
  }

 private:
  struct Pass {
    int64_t first_step;
    int64_t rows;
    bool starts_segment;
  };

  void set_count(int64_t count) {
    count_ = count;
    padded_count_ = round_up(count, width);
    rows_per_pass_ = std::clamp<int64_t>(tuning::stage_bytes / 4 / sizeof(Bits) / padded_count_,
                                         tuning::rows_per_pass, std::numeric_limits<int8_t>::max());
  }

  /// Reads several rows as one, so that a few features still fill the lanes.
  HWY_NOINLINE void reduce_joined(int64_t origin, int64_t begin, int64_t rows,
                                  Partial& partial) const {
    FeatureReducer wide = *this;
    wide.set_count(joined_rows_ * count_);
    const int64_t joined = (rows - 1) / joined_rows_;
    const int64_t done = joined * joined_rows_;
    Partial leaders;
    wide.reduce_rows(origin, wide.count_, 0, joined, leaders);
    reduce_rows(origin + done * count_, count_, begin + done, rows - done, partial);
    for (int64_t row = 0, from = 0; row < joined_rows_; ++row) {
      for (int64_t i = 0; i < count_; ++i, ++from) {
        const Candidate found{leaders.key[from],
                              begin + leaders.position[from] * joined_rows_ + row};
        if (better({partial.key[i], partial.position[i]}, found).position != found.position)
          continue;
        partial.key[i] = leaders.key[from];
        partial.value[i] = leaders.value[from];
        partial.position[i] = found.position;
      }
    }
  }

  void reduce_rows(int64_t origin, int64_t stride, int64_t begin, int64_t rows,
                   Partial& partial) const {
    partial.count = count_;
    // A lane can count only so many rows, so positions are settled after each lap.
    constexpr int64_t lap = std::min<int64_t>(std::numeric_limits<Key>::max(), 1 << 30);
    HWY_ALIGN Key step[block];
    for (int64_t lap_start = 0; lap_start < rows; lap_start += lap) {
      const int64_t lap_rows = std::min(lap, rows - lap_start);
      for (int64_t row = 0; row < lap_rows; row += rows_per_pass_) {
        const Pass pass{row, std::min(rows_per_pass_, lap_rows - row), lap_start + row == 0};
        read_rows(origin + (lap_start + row) * stride, stride, pass, partial, step);
      }
      const int64_t count = padded_count_;
      const int64_t base = begin + lap_start;
      for (int64_t i = 0; i < count; ++i) {
        if (lap_start == 0 || step[i] >= 0) partial.position[i] = base + step[i];
      }
    }
  }

  HWY_INLINE void read_rows(int64_t offset, int64_t stride, Pass pass, Partial& partial,
                            Key* step) const {
    const Bits* x = static_cast<const Bits*>(job_.x) + offset;
    const int64_t highest_row = offset + std::max<int64_t>((pass.rows - 1) * stride, 0);
    if (job_.features.axis[0].stride[ReduceJob::in_x] == 1 &&
        highest_row + padded_count_ <= job_.x_limit) {
      run_pass(x, stride, pass, partial, step);
    } else {
      run_pass_on_copy(x, stride, pass, partial, step);
    }
  }

  HWY_NOINLINE void run_pass_on_copy(const Bits* x, int64_t stride, Pass pass, Partial& partial,
                                     Key* step) const {
    HWY_ALIGN Bits stage[std::max<int64_t>(tuning::rows_per_pass * block,
                                           tuning::stage_bytes / 4 / sizeof(Bits))];
    copy_({stage, padded_count_, 1},
          {const_cast<Bits*>(x), stride, job_.features.axis[0].stride[ReduceJob::in_x]}, pass.rows,
          count_, sizeof(Bits));
    run_pass(stage, padded_count_, pass, partial, step);
  }

  HWY_NOINLINE void run_pass(const Bits* x, int64_t stride, Pass pass, Partial& partial,
                             Key* step) const {
    const Ordering<Bits> ordering = ordering_;
    const int64_t count = padded_count_;
    const int64_t ahead = rows_per_pass_ * stride * int64_t{sizeof(Bits)};
    for (int64_t i = 0; i < count; i += width) {
      Leaders<Bits> leaders{ordering.floor(), splat<Key>(0)};
      Vec<Bits> value = load(x + i);
      if (!pass.starts_segment) {
        leaders = {load(partial.key + i), pass.first_step == 0 ? splat<Key>(-1) : load(step + i)};
        value = load(partial.value + i);
      }
      Vec<Key> this_step = splat<Key>(pass.first_step);
      for (int64_t row = 0; row < pass.rows; ++row) {
        const Bits* at = x + row * stride + i;
        prefetch_after<Cache::second>(at, 1, ahead);
        const Vec<Bits> element = load(at);
        value = select(leaders.meet(ordering.challenge(element), this_step), element, value);
        this_step = hn::Add(this_step, splat<Key>(1));
      }
      store<Key>(leaders.key, partial.key + i);
      store<Key>(leaders.step, step + i);
      store<Bits>(value, partial.value + i);
    }
  }

  template <class Index>
  HWY_INLINE void write_indices(int64_t segment, const Offsets& slot,
                                const Partial& partial) const {
    const int64_t base = job_.absolute ? 0 : job_.segments.offset(segment);
    if (partial.count == 0) {
      fill<Index>(job_.indices, ReduceJob::in_indices, slot, [](int64_t) { return Index{-1}; });
    } else {
      fill<Index>(job_.indices, ReduceJob::in_indices, slot,
                  [&](int64_t i) { return Index(partial.position[i] - base); });
    }
  }

  template <class T, class Result>
  HWY_INLINE void fill(void* output, int operand, const Offsets& slot, const Result& result) const {
    T* HWY_RESTRICT out = static_cast<T*>(output) + slot[operand] + origin_[operand];
    const int64_t stride = job_.features.axis[0].stride[operand];
    const int64_t count = count_;
    for (int64_t i = 0; i < count; ++i) out[i * stride] = result(i);
  }

  const ReduceJob& job_;
  StridedCopy copy_;
  Ordering<Bits> ordering_;
  rules::Quiet<Bits> guard_;
  Offsets origin_;
  int64_t count_;
  int64_t padded_count_;
  int64_t rows_per_pass_;
  int64_t joined_rows_ = 1;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
