/// Reduces segments that have no features. It chooses a search for each: short segments get a lane
/// each, and longer ones whole vectors, by values or by keys, in one pass or in two.
#if defined(NAN8_CPU_REDUCE_LINES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_LINES_INL
#undef NAN8_CPU_REDUCE_LINES_INL
#else
#define NAN8_CPU_REDUCE_LINES_INL
#endif

#include <algorithm>
#include <span>

#include "host/cpu/reduce/line_search-inl.hpp"
#include "host/cpu/reduce/line_writer-inl.hpp"
#include "host/cpu/reduce/short_segments-inl.hpp"
#include "host/cpu/runtime/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineReducer {
 public:
  /// The result for a part of a segment.
  struct Partial : Candidate {
    void clear() { *this = {}; }
    void merge(const Partial& later) { *this = {better(*this, later)}; }
  };

  LineReducer(const ReduceJob& job, StridedCopy copy)
      : job_(job),
        x_(static_cast<const Bits*>(job.x)),
        copy_(copy),
        writer_(job),
        search_(job, copy) {}

  static int64_t end_cost() { return tuning::elements_per_segment_end; }

  Partial new_partial(Scratch& /*unused*/) const { return {}; }

  void reduce(int64_t begin, int64_t end, Partial& partial) const {
    partial = {search_.best(begin, end)};
  }

  void write(int64_t segment, const Partial& partial) const {
    const bool is_empty = partial.position == Candidate::nowhere;
    const int64_t index = is_empty ? -1 : partial.position - job_.segments.start(segment);
    if (job_.indices != nullptr) writer_.write_indices(segment, 1, &index);
    if (job_.values == nullptr) return;
    const int64_t offset = is_empty ? 0 : job_.line.offsets(partial.position)[ReduceJob::in_x];
    writer_.write_values(segment, 1, &index, [&](int64_t) { return offset; });
  }

  /// Does the whole segments from number `segment` up to `end`.
  void reduce_and_write(int64_t segment, int64_t end) const {
    const Axis& run = job_.line.axis[0];
    const bool are_runs = run.extent >= job_.segments.length;
    while (are_runs && end - segment >= tuning::fewest_for_a_batch) {
      const int64_t count =
          std::min({end - segment, SegmentBatch::capacity, job_.results.run_from(segment)});
      const int64_t done = reduce_equal_rows(segment, count);
      if (done == 0)
        column_stride() == 1 ? reduce_batch(segment, count) : reduce_each(segment, segment + count);
      segment += done == 0 ? count : done;
    }
    reduce_each(segment, end);
  }

 private:
  int64_t column_stride() const { return job_.line.axis[0].stride[ReduceJob::in_x]; }

  void reduce_each(int64_t segment, int64_t end) const {
    for (; segment < end; ++segment) {
      write(segment, {search_.best(job_.segments.start(segment), job_.segments.end(segment))});
    }
  }

  /// The fast path for short rows of one length. Returns how many it took, if any.
  int64_t reduce_equal_rows(int64_t first, int64_t count) const {
    const int64_t length = job_.segments.length;
    if (job_.segments.is_ragged() || length > tuning::short_equal_row(sizeof(Bits))) return 0;
    const int64_t origin = job_.results.offsets(first)[ReduceJob::in_x];
    const int64_t stride = job_.results.axis[0].stride[ReduceJob::in_x];
    count -= count % lanes<Bits>;
    const int64_t highest_row = origin + std::max<int64_t>((count - 1) * stride, 0);
    if (count == 0) return 0;

    HWY_ALIGN Signed<Bits> index[SegmentBatch::capacity];
    const int64_t step = column_stride();
    if (step == 1 && highest_row + round_up(length, section_lanes<Bits>) <= job_.x_limit) {
      search_equal_rows(search_.ordering(), x_ + origin, stride, count, length, index);
    } else {
      count = search_copied_rows({const_cast<Bits*>(x_) + origin, stride, step}, count, index);
    }
    if (job_.indices != nullptr) writer_.write_indices(first, count, index);
    if (job_.values != nullptr) {
      writer_.write_values(first, count, index,
                           [&](int64_t i) { return origin + i * stride + index[i] * step; });
    }
    return count;
  }

  /// For rows that are strided, or that end where `x` does. Returns how many the stage took.
  HWY_NOINLINE int64_t search_copied_rows(StridedMatrix rows, int64_t count,
                                          Signed<Bits>* index) const {
    constexpr int64_t room = tuning::reduce_stage_bytes / sizeof(Bits);
    static_assert(room >= lanes<Bits> * tuning::short_equal_row(sizeof(Bits)));
    const int64_t length = job_.segments.length;
    count = std::min(count, room / length / lanes<Bits> * lanes<Bits>);
    HWY_ALIGN Bits stage[room + lanes<Bits>];
    store<Bits>(splat<Bits>(0), stage + count * length);  // the last row is read to a section's end
    copy_({stage, length, 1}, rows, count, length, sizeof(Bits));
    search_equal_rows(search_.ordering(), stage, length, count, length, index);
    return count;
  }

  void reduce_batch(int64_t first, int64_t count) const {
    SegmentBatch batch(job_, first, count);
    int32_t numbers[SegmentBatch::capacity];
    std::span<const int32_t> left_over;
    if (search_short_segments(search_.ordering(), job_, batch)) {
      left_over = batch.list_left_over(numbers);
    }
    if (job_.indices != nullptr) {
      find_indices(left_over, batch);
      writer_.write_indices(first, count, batch.index);
    }
    if (job_.values != nullptr) {
      writer_.write_values(first, count, batch.index,
                           [&](int64_t i) { return batch.offset[i] + batch.index[i]; });
    }
    if (job_.indices == nullptr) write_values_from_keys(left_over, batch);
  }

  void find_indices(std::span<const int32_t> left_over, SegmentBatch& batch) const {
    // A segment's second pass needs the key that its first pass ends with. It is put off until
    // after the next segment's first pass, so that the processor never waits for that key.
    const TwoPassSearch<Bits>& two_passes = search_.two_passes();
    int32_t waiting = -1;
    BestChunk<Bits> chunk{};
    const auto finish_waiting = [&]() HWY_ATTR {
      if (waiting < 0) return;
      batch.index[waiting] = two_passes.find_winner(chunk) - (x_ + batch.offset[waiting]);
    };
    for (const int32_t i : left_over) {
      const Bits* x = x_ + batch.offset[i];
      if (is_near_the_end(batch, i)) {
        batch.index[i] = search_with_care(batch, i).position;
      } else if (const Bits* winner = search_.by_value()(x, batch.length[i])) {
        batch.index[i] = winner - x;
      } else if (suits_one_pass<Bits>(batch.length[i])) {
        batch.index[i] = search_in_one_pass(search_.ordering(), x, batch.length[i]).position;
      } else {
        const BestChunk<Bits> next = two_passes.find_best_chunk(x, batch.length[i]);
        finish_waiting();
        waiting = i;
        chunk = next;
      }
    }
    finish_waiting();
  }

  /// Without indices, the best key gives the value, and no second pass is needed.
  void write_values_from_keys(std::span<const int32_t> left_over, const SegmentBatch& batch) const {
    const TwoPassSearch<Bits>& two_passes = search_.two_passes();
    Bits* out = writer_.value_of(batch.first);
    const int64_t stride = writer_.value_stride();
    const rules::Quiet<Bits> guard = job_.value_guard<Bits>();
    for (const int32_t i : left_over) {
      const Bits* x = x_ + batch.offset[i];
      const int64_t length = batch.length[i];
      if (const Bits* winner = search_.by_value()(x, length)) {
        out[i * stride] = guard(*winner);
        continue;
      }
      const int64_t key = length >= four_vectors<Bits> ? two_passes.find_best_chunk(x, length).key
                          : is_near_the_end(batch, i)
                              ? search_with_care(batch, i).key
                              : search_in_one_pass(search_.ordering(), x, length).key;
      out[i * stride] = guard(two_passes.code_of(key));
    }
  }

  bool is_near_the_end(const SegmentBatch& batch, int64_t i) const {
    return batch.offset[i] + batch_reach<Bits> > job_.x_limit;
  }

  /// Reads nothing past the end of `x`. The position counts from the segment's start.
  Candidate search_with_care(const SegmentBatch& batch, int64_t i) const {
    const int64_t begin =
        job_.segments.is_ragged() ? batch.offset[i] : job_.segments.start(batch.first + i);
    const Candidate found = search_.best(begin, begin + batch.length[i]);
    return {found.key, found.position - begin};
  }

  const ReduceJob& job_;
  const Bits* x_;
  StridedCopy copy_;
  LineWriter<Bits> writer_;
  LineSearch<Bits> search_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
