/// Reduces segments that have features, a tile of features at a time. A position's features are a
/// row of the matrix that FeatureSearch reads, or GatheredSearch if the call names the rows.
#if defined(NAN8_CPU_REDUCE_FEATURES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FEATURES_INL
#undef NAN8_CPU_REDUCE_FEATURES_INL
#else
#define NAN8_CPU_REDUCE_FEATURES_INL
#endif

#include <algorithm>
#include <optional>

#include "host/cpu/reduce/feature_search-inl.hpp"
#include "host/cpu/reduce/feature_writer-inl.hpp"
#include "host/cpu/reduce/gathered_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class FeatureReducer {
 public:
  /// The result for a part of a segment.
  using Partial = FeatureWinners<Bits>;

  static int64_t tile_count(const ReduceJob& job) {
    const int64_t extent = job.features.axis[0].extent;
    return job.features.size() / extent * divide_up(extent, tuning::feature_tile);
  }

  /// `scratch` must outlive it. It has no tile until `move_to` gives it one.
  FeatureReducer(const ReduceJob& job, StridedCopy copy, Scratch& scratch)
      : job_(job),
        writer_(job),
        extent_(job.features.axis[0].extent),
        tiles_across_(divide_up(extent_, tuning::feature_tile)),
        tile_width_(round_up(divide_up(extent_, tiles_across_), lanes<Bits>)),
        joined_rows_(rows_to_join(job)),
        search_(job, copy, scratch, joined_rows_ > 1 ? joined_width : tile_width_),
        winners_(new_partial(scratch)) {
    if (joined_rows_ > 1) joined_winners_ = Partial(scratch, joined_width);
    if (job.gathered.rows) gathered_.emplace(job, copy, scratch, tile_width_);
  }

  void move_to(int64_t tile) {
    const int64_t first = tile % tiles_across_ * tile_width_;
    tile_ = {job_.features.offsets(tile / tiles_across_ * extent_ + first),
             std::min(tile_width_, extent_ - first)};
    search_.set_columns(tile_.count);
    if (gathered_) gathered_->move_to(tile_.origin[ReduceJob::in_x], tile_.count);
  }

  int64_t end_cost() const {
    return 2 + tuning::row_bytes_per_segment_end / (tile_width_ * int64_t{sizeof(Bits)});
  }

  Partial new_partial(Scratch& scratch) const { return {scratch, tile_width_}; }

  void reduce(int64_t begin, int64_t end, Partial& partial) const {
    partial.clear();
    if (begin >= end) return;
    if (gathered_) return gathered_->search(begin, end, partial);
    const int64_t origin =
        tile_.origin[ReduceJob::in_x] + job_.line.offsets(begin)[ReduceJob::in_x];
    if (joined_rows_ > 1 && end - begin > joined_rows_ * tuning::fewest_joined_rows) {
      return reduce_joined(origin, begin, end - begin, partial);
    }
    search_.search(origin, job_.line.axis[0].stride[ReduceJob::in_x], begin, end - begin, partial);
  }

  HWY_NOINLINE void write(int64_t segment, const Partial& partial) const {
    writer_.write(tile_, segment, job_.absolute ? 0 : job_.segments.start(segment), partial);
  }

  /// Does the whole segments from number `segment` up to `end`.
  void reduce_and_write(int64_t segment, int64_t end) const {
    Partial partial = winners_;
    const Segments segments = job_.segments;
    for (int64_t begin = segments.start(segment); segment < end; ++segment) {
      const int64_t next = segments.end(segment);
      reduce(begin, next, partial);
      writer_.write(tile_, segment, job_.absolute ? 0 : begin, partial);
      begin = next;
    }
  }

 private:
  static constexpr int64_t joined_width = tuning::joined_row_bytes / sizeof(Bits);

  /// Narrow rows that follow one another in memory are read several at a time, to fill the lanes.
  static int64_t rows_to_join(const ReduceJob& job) {
    const Axis& across = job.features.axis[0];
    if (job.gathered.rows || across.extent >= 2 * lanes<Bits> ||
        across.stride[ReduceJob::in_x] != 1 ||
        job.line.axis[0].stride[ReduceJob::in_x] != across.extent) {
      return 1;
    }
    const int64_t rows = joined_width / across.extent;
    return job.segments.positions > rows * tuning::fewest_joined_rows ? rows : 1;
  }

  /// With 3 features and 4 rows joined, the search sees 12 columns. Columns 1, 4, 7 and 10 all
  /// belong to feature 1, whose winner is the best of theirs and of the rows left at the end.
  HWY_NOINLINE void reduce_joined(int64_t origin, int64_t begin, int64_t rows,
                                  Partial& partial) const {
    const int64_t count = tile_.count;
    FeatureSearch<Bits> wide = search_;
    wide.set_columns(joined_rows_ * count);
    const int64_t wide_rows = (rows - 1) / joined_rows_;
    const int64_t done = wide_rows * joined_rows_;
    Partial joined = joined_winners_;
    wide.search(origin, wide.columns(), 0, wide_rows, joined);
    search_.search(origin + done * count, count, begin + done, rows - done, partial);
    const Partial winners = partial;  // a copy of the pointers, which no store can change
    for (int64_t row = 0, from = 0; row < joined_rows_; ++row) {
      for (int64_t i = 0; i < count; ++i, ++from) {
        const Candidate found{joined.key[from], begin + joined.position[from] * joined_rows_ + row};
        if (better({winners.key[i], winners.position[i]}, found).position == found.position) {
          winners.set(i, joined, from, found.position);
        }
      }
    }
  }

  const ReduceJob& job_;
  FeatureWriter<Bits> writer_;
  int64_t extent_;  // of the innermost axis of features
  int64_t tiles_across_;
  int64_t tile_width_;  // as even as whole vectors allow, so that threads get equal work
  int64_t joined_rows_;
  FeatureSearch<Bits> search_;
  mutable std::optional<GatheredSearch<Bits>> gathered_;  // it remembers the rows' addresses
  Partial winners_;
  Partial joined_winners_{};
  FeatureTile tile_{};
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
