/// Reduces segments that have no features. Short ones get a lane each, and long ones whole vectors.
#if defined(NAN8_CPU_REDUCE_LINES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_LINES_INL
#undef NAN8_CPU_REDUCE_LINES_INL
#else
#define NAN8_CPU_REDUCE_LINES_INL
#endif

#include <algorithm>
#include <span>

#include "host/cpu/reduce/line_search-inl.hpp"
#include "host/cpu/reduce/tuning.hpp"
#include "host/cpu/simd/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineReducer {
 public:
  struct Partial : Candidate {
    void merge(const Partial& later) { *this = {better(*this, later)}; }
  };

  LineReducer(const ReduceJob& job, StridedCopy copy)
      : job_(job), x_(static_cast<const Bits*>(job.x)), search_(job, copy) {}

  void reduce(int64_t begin, int64_t end, Partial& partial) const {
    partial = {search_.best(begin, end)};
  }

  void write(int64_t segment, const Partial& partial) const {
    const bool is_empty = partial.position == Candidate::nowhere;
    const int64_t index = is_empty ? -1 : partial.position - job_.segments.start(segment);
    if (job_.indices != nullptr) write_indices(segment, 1, &index);
    if (job_.values == nullptr) return;
    const int64_t offset = is_empty ? 0 : job_.line.offsets(partial.position)[ReduceJob::in_x];
    write_values(segment, 1, &index, [&](int64_t) { return offset; });
  }

  void reduce_and_write(int64_t segment, int64_t end) const {
    const bool is_dense = job_.line.axis[0].stride[ReduceJob::in_x] == 1 &&
                          job_.line.axis[0].extent >= job_.segments.length;
    while (is_dense && end - segment >= fewest_for_a_batch) {
      const int64_t count = std::min({end - segment, batch, job_.slots.run_from(segment)});
      const int64_t done = reduce_equal_rows(segment, count);
      if (done == 0) reduce_batch(segment, count);
      segment += done == 0 ? count : done;
    }
    for (; segment < end; ++segment) write(segment, {best_of(segment)});
  }

 private:
  using Key = Signed<Bits>;
  static constexpr int64_t batch = tuning::segment_batch;
  static constexpr int64_t fewest_for_a_batch = 4;
  /// How far either search may read from a segment's start, however short it is.
  static constexpr int64_t reach = std::max(tuning::short_segment, lanes<Bits>);

  struct Batch {
    int64_t offset[batch + 1];
    int64_t length[batch];
    int64_t index[batch];
  };

  /// Short rows of one length need no bounds and no masks. Returns how many it took, if any.
  int64_t reduce_equal_rows(int64_t first, int64_t count) const {
    const int64_t length = job_.segments.length;
    if (job_.segments.is_ragged() || length > tuning::short_equal_row(sizeof(Bits))) return 0;
    const int64_t origin = job_.slots.offsets(first)[ReduceJob::in_x];
    const int64_t stride = job_.slots.axis[0].stride[ReduceJob::in_x];
    count -= count % lanes<Bits>;
    if (count == 0 ||
        origin + std::max<int64_t>((count - 1) * stride, 0) + round_up(length, block_lanes<Bits>) >
            job_.x_limit)
      return 0;

    const Ordering<Bits> ordering = search_.ordering();
    HWY_ALIGN Key index[batch];
    for (int64_t row = 0; row < count; row += lanes<Bits>) {
      const Bits* x = x_ + origin + row * stride;
      Leaders<Bits> leaders{ordering.floor(), splat<Key>(0)};
      Vec<Key> step = leaders.step;
      for (int64_t at = 0; at < length; at += block_lanes<Bits>) {
        prefetch_after(x + at * lanes<Bits>, block_lanes<Bits> * lanes<Bits>,
                       tuning::prefetch_rows_bytes);
        const Bits* corner = x + at;
        asm("" : "+r"(corner));  // or GCC keeps a pointer for each lane, and spills them
        const auto columns =
            load_transposed<Bits>([&](int64_t lane) HWY_ATTR { return corner + lane * stride; });
#pragma GCC unroll 16
        for (int64_t i = 0; i < block_lanes<Bits>; ++i) {
          if (at + i < length) leaders.meet(ordering.challenge(columns[i]), step);
          step = hn::Add(step, splat<Key>(1));
        }
      }
      store<Key>(leaders.step, index + row);
    }
    if (job_.indices != nullptr) write_indices(first, count, index);
    if (job_.values != nullptr) {
      write_values(first, count, index, [&](int64_t i) { return origin + i * stride + index[i]; });
    }
    return count;
  }

  /// Each stage is a loop without branches, and the compiler vectorizes most of them.
  void reduce_batch(int64_t first, int64_t count) const {
    Batch b;
    find_bounds(first, count, b);
    int32_t numbers[batch];
    const std::span left_over(numbers,
                              reduce_short(count, b) ? list_left_over(count, b, numbers) : 0);
    if (job_.indices != nullptr) {
      find_indices(first, left_over, b);
      write_indices(first, count, b.index);
    }
    if (job_.values != nullptr) {
      write_values(first, count, b.index, [&](int64_t i) { return b.offset[i] + b.index[i]; });
    }
    if (job_.indices == nullptr) write_values_by_rank(first, left_over, b);
  }

  static size_t list_left_over(int64_t count, const Batch& b, int32_t* numbers) {
    size_t total = 0;
    for (int32_t i = 0; i < count; ++i) {
      numbers[total] = i;
      total += int64_t{b.index[i] < 0} & int64_t{b.length[i] > 0};
    }
    return total;
  }

  /// Without indices, no position need be found.
  void write_values_by_rank(int64_t first, std::span<const int32_t> left_over,
                            const Batch& b) const {
    Bits* out = static_cast<Bits*>(job_.values) + job_.slots.offsets(first)[ReduceJob::in_values];
    const int64_t stride = job_.slots.axis[0].stride[ReduceJob::in_values];
    const rules::Quiet<Bits> guard = job_.value_guard<Bits>();
    for (const int32_t i : left_over) {
      const Bits* x = x_ + b.offset[i];
      const int64_t key = b.length[i] >= search_.group ? search_.find_best_chunk(x, b.length[i]).key
                          : is_near_the_end(b, i)      ? best_of(first + i).key
                                                       : search_.locate(x, b.length[i]).key;
      out[i * stride] = guard(search_.code_of(key));
    }
  }

  bool is_near_the_end(const Batch& b, int64_t i) const {
    return b.offset[i] + reach > job_.x_limit;
  }

  Candidate best_of(int64_t segment) const {
    return search_.best(job_.segments.start(segment), job_.segments.end(segment));
  }

  void find_indices(int64_t first, std::span<const int32_t> left_over, Batch& b) const {
    // A segment's second pass comes after the next one's first, by when its key has arrived.
    int32_t waiting = -1;
    typename LineSearch<Bits>::Sighting sighting{};
    const auto finish_waiting = [&]() HWY_ATTR {
      if (waiting >= 0) b.index[waiting] = search_.find_index(sighting) - (x_ + b.offset[waiting]);
    };
    for (const int32_t i : left_over) {
      if (is_near_the_end(b, i)) {
        b.index[i] = best_of(first + i).position - job_.segments.start(first + i);
      } else if (search_.takes_one_pass(b.length[i])) {
        b.index[i] = search_.locate(x_ + b.offset[i], b.length[i]).position;
      } else {
        const auto next = search_.find_best_chunk(x_ + b.offset[i], b.length[i]);
        finish_waiting();
        waiting = i;
        sighting = next;
      }
    }
    finish_waiting();
  }

  void find_bounds(int64_t first, int64_t count, Batch& b) const {
    const Segments segments = job_.segments;
    if (segments.is_ragged()) {
      for (int64_t i = 0; i <= count; ++i) b.offset[i] = segments.offset(first + i);
      for (int64_t i = 0; i < count; ++i) b.length[i] = b.offset[i + 1] - b.offset[i];
    } else {
      const int64_t origin = job_.slots.offsets(first)[ReduceJob::in_x];
      const int64_t stride = job_.slots.axis[0].stride[ReduceJob::in_x];
      for (int64_t i = 0; i < count; ++i) b.offset[i] = origin + i * stride;
      std::fill_n(b.length, count, segments.length);
    }
  }

  /// Gives index -1 to the segments that are empty or left over, and says if any is left over.
  bool reduce_short(int64_t count, Batch& b) const {
    const int64_t last_start = job_.x_limit - reach;
    int64_t offset[batch];
    HWY_ALIGN Key length[batch];
    HWY_ALIGN Key index[batch];
    int64_t left_over = 0;

    for (int64_t i = 0; i < count; ++i) {
      // All ones, or none. With a bool, the compiler makes branches of this loop.
      const int64_t is_left =
          ((tuning::short_segment - b.length[i]) | (last_start - b.offset[i])) >> 63;
      length[i] = Key(b.length[i] & ~is_left);
      offset[i] = std::min(b.offset[i], last_start);
      left_over -= is_left;
    }
    if ((count - left_over) * 100 < count * tuning::short_percent) {  // too many lanes would idle
      std::fill_n(b.index, count, -1);
      return true;
    }
    for (int64_t i = count; i % lanes<Bits> != 0; ++i) {
      length[i] = 0;
      offset[i] = offset[0];
    }
    for (int64_t i = 0; i < count; i += lanes<Bits>) {
      store<Key>(best_in_each_lane(offset + i, load(length + i)), index + i);
    }
    std::copy_n(index, count, b.index);
    return left_over != 0;
  }

  HWY_INLINE Vec<Key> best_in_each_lane(const int64_t* offset, Vec<Key> length) const {
    const Ordering<Bits>& ordering = search_.ordering();
    const Vec<Key> one = splat<Key>(1);
    Vec<Key> step = splat<Key>(0);
    Leaders<Bits> leaders{ordering.floor(), hn::Sub(hn::Min(length, one), one)};
    const int64_t longest = hn::GetLane(max_of_lanes(length));
    for (int64_t at = 0; at < longest; at += block_lanes<Bits>) {
      // Together, the rounds cover about as much memory as these segments do.
      prefetch_after(x_ + offset[0] + at * lanes<Bits>, block_lanes<Bits> * lanes<Bits>);
      const Bits* x = x_ + at;
      const auto columns =
          load_transposed<Bits>([&](int64_t lane) HWY_ATTR { return x + offset[lane]; });
#pragma GCC unroll 16
      for (const Vec<Bits> column : columns) {
        leaders.meet(select(hn::Lt(step, length), ordering.challenge(column), ordering.floor()),
                     step);
        step = hn::Add(step, one);
      }
    }
    return leaders.step;
  }

  template <class Found>
  void write_indices(int64_t first, int64_t count, const Found* index) const {
    const int64_t slot = job_.slots.offsets(first)[ReduceJob::in_indices];
    if (job_.index_bytes == 8) {
      write_indices(static_cast<int64_t*>(job_.indices) + slot, first, count, index);
    } else {
      write_indices(static_cast<int32_t*>(job_.indices) + slot, first, count, index);
    }
  }

  template <class Index, class Found>
  void write_indices(Index* out, int64_t first, int64_t count, const Found* index) const {
    const int64_t stride = job_.slots.axis[0].stride[ReduceJob::in_indices];
    if (stride == 1 && !job_.absolute) {
      std::transform(index, index + count, out, [](Found i) { return Index(i); });
      prefetch_after(out, count, count * sizeof(Index));
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t base = job_.absolute && index[i] >= 0 ? job_.segments.offset(first + i) : 0;
      out[i * stride] = Index(base + index[i]);
    }
  }

  template <class Found, class Offset>
  void write_values(int64_t first, int64_t count, const Found* index, Offset offset) const {
    Bits* out = static_cast<Bits*>(job_.values) + job_.slots.offsets(first)[ReduceJob::in_values];
    const int64_t stride = job_.slots.axis[0].stride[ReduceJob::in_values];
    const rules::Quiet<Bits> guard = job_.value_guard<Bits>();
    const auto empty = Bits(job_.empty);
    const Bits* x = job_.segments.positions > 0 ? x_ : &empty;
    for (int64_t i = 0; i < count; ++i) {
      // Empty segments come in no pattern, so a mask stands in for a branch.
      const int64_t if_empty = int64_t{index[i]} >> 63;
      const Bits value = x[offset(i) & ~if_empty];
      out[i * stride] = Bits((value & ~if_empty) | (empty & if_empty));
    }
    if (job_.indices != nullptr) return;
    for (int64_t i = 0; i < count; ++i) out[i * stride] = guard(out[i * stride]);
  }

  const ReduceJob& job_;
  const Bits* x_;
  LineSearch<Bits> search_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
