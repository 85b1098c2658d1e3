/// Reduces segments that offsets define and that have no features. Each wave takes one share of the
/// merge path, window by window, and never waits for another.
#pragma once

#include "hip/reduce/shares.hpp"
#include "hip/reduce/window.hpp"

namespace nan8::gpu_backend {

struct RaggedPolicy {
  int32_t run_bits;  ///< a lane takes 2^run_bits neighbouring elements of each window
  int32_t share_steps;
  int32_t segment_bits;  ///< there are at most 2^segment_bits segments
  int32_t shares;
};

/// A wave's way through its share. Positions count from `origin_`, the aligned address at or before
/// the share's first element. Whatever the offsets hold, it ends and stays inside its arrays.
template <class Bits, class Index>
class RaggedShare {
  static constexpr int n = pack_size<Bits>;

 public:
  __device__ RaggedShare(const Reduction<Bits, Index>& r, const RaggedPolicy& policy,
                         PathPoint from)
      : r_(r),
        keys_(r.keys.for_a_loop()),
        run_bits_(policy.run_bits),
        at_(r.is_compact || r.job.line.axis[0].stride[ReduceJob::in_x] == 1
                ? skew_of<n>(r.x() + from.position)
                : 0),
        origin_(Index(from.position) - at_),
        line_end_(int(min_of<Index>(r.segments.positions - origin_, INT32_MAX))),
        steps_left_(policy.share_steps),
        segment_(Index(from.segment)),
        segment_start_(at_),
        hands_on_head_(r.carries.are_needed()) {}

  /// Writes the segments that end in the share, and returns the best of the one that doesn't.
  __device__ Candidate run() {
    bool has_moved = true;
    while (has_moved && steps_left_ > 0 && segment_ < r_.segments.count &&
           (at_ < line_end_ || !is_inside_segment())) {
      has_moved = take_window();
    }
    return as_candidate(open_, origin_);
  }

 private:
  /// Segment `i` of the window lies between the places bounds[i] and bounds[i + 1].
  static __device__ int16_t* bounds() {
    __shared__ int16_t places[tuning::segments_per_window + 2];
    return places;
  }

  __device__ bool is_inside_segment() const { return segment_start_ < at_; }

  __device__ bool take_window() {
    const int base = at_ & -n;
    const int size = wave::size << run_bits_;
    const int first = at_ - base;
    int stop = min_of(min_of(line_end_, at_ + steps_left_) - base, size);

    Window<Bits, Index> window(r_, keys_, run_bits_, origin_, base);
    window.load(stop);
    const int ended = mark_ends(window, base, stop);
    if (ended == 0 && first == 0 && stop == size) {
      const Leader<Bits> best = window.best_of_all();
      if (!is_inside_segment() || best.key > open_.key) open_ = best;
    } else {
      // Each end takes a step too. And if no more ends fit, the window stops at the last.
      stop = min_of(stop, first + steps_left_ - ended);
      wave::synchronize();
      const int last_end = ended > 0 ? wave::uniform(int{bounds()[ended]}) : first;
      if (ended == tuning::segments_per_window) stop = last_end;
      bounds()[0] = int16_t(is_inside_segment() ? -1 : first);
      bounds()[ended + 1] = int16_t(stop);
      if (!is_inside_segment()) window.mark_start(first);
      window.find_records(open_);
      finish_segments(window, base, ended);
      if (ended > 0) segment_start_ = base + last_end;
    }
    segment_ += ended;
    steps_left_ -= stop - first + ended;
    at_ = base + stop;
    return ended > 0 || stop > first;
  }

  /// Notes where each segment ends that does so in the window, and returns how many do.
  __device__ int mark_ends(const Window<Bits, Index>& window, int base, int stop) const {
    const int remaining = int(min_of<Index>(r_.segments.count - segment_, INT32_MAX));
    const int first = at_ - base;
    // Counted from the earliest end that valid offsets allow, a bad one is far past the window.
    const int earliest = first + min_of(at_ - segment_start_, 1);
    using Distance = std::make_unsigned_t<Index>;
    const auto room = Distance(stop - earliest);
    const int last_step = first + steps_left_;
    int ended = 0;
    int found = 0;
    do {
      const int i = ended + wave::lane();
      const Index offset = r_.segments.offset(segment_ + min_of(i + 1, remaining));
      const Distance distance = Distance(offset) - Distance(origin_ + base + earliest);
      const int end = earliest + int(min_of(distance, room));
      const bool ends_here = i < (distance <= room ? min_of(remaining, last_step - end) : 0);
      bounds()[i + 1] = int16_t(end);
      if (ends_here) window.mark_start(end);
      found = wave::count(ends_here);
      ended += found;
    } while (found == wave::size && ended < tuning::segments_per_window);
    return ended;
  }

  /// Gives each segment that ended a lane, and one more to the segment that stays open.
  __device__ void finish_segments(const Window<Bits, Index>& window, int base, int ended) {
    typename Window<Bits, Index>::Winner winner;
    int done = 0;
    do {
      const int i = done + wave::lane();
      winner = {{}, Bits(r_.job.empty)};
      if (i <= ended) {
        const int begin = bounds()[i];
        const int end = bounds()[i + 1];
        if (begin < end) winner = window.best_of(begin, end);
        if (i == 0 && hands_on_head_) [[unlikely]] {
          if (ended > 0) r_.carries.heads[blockIdx.x] = as_candidate(winner.leader, origin_);
        } else if (i < ended) {
          write(segment_ + i, winner, base + (begin < 0 ? segment_start_ - base : begin));
        }
      }
      done += wave::size;
    } while (done <= ended);
    open_ = wave::read_lane(winner.leader, ended % wave::size);
    if (ended > 0) hands_on_head_ = 0;
  }

  __device__ void write(Index segment, typename Window<Bits, Index>::Winner winner,
                        int start) const {
    const ReduceJob& job = r_.job;
    typename Reduction<Bits, Index>::Offsets to{};
    for (const int k : {ReduceJob::in_values, ReduceJob::in_indices})
      to[k] = r_.is_compact ? segment : segment * Index(job.results.axis[0].stride[k]);
    const bool is_empty = winner.leader.at == winner.leader.nowhere;
    if (job.indices != nullptr) {
      const Index index = Index(winner.leader.at) + (job.absolute ? origin_ : -start);
      r_.write_index(to, is_empty ? -1 : index);
    } else if (!is_empty) {
      winner.code = r_.value_guard(winner.code);
    }
    if (job.values != nullptr) r_.write_value(to, winner.code);
  }

  const Reduction<Bits, Index>& r_;
  Keys<Bits> keys_;
  int run_bits_;
  int at_;  // the next element
  Index origin_;
  int line_end_;
  int steps_left_;
  Index segment_;      // the next to end
  int segment_start_;  // its first element in this share
  Leader<Bits> open_;  // its best so far
  Flag hands_on_head_;
};

/// The host doesn't know a wave's size. So a workgroup has 64 lanes, and only its first wave works.
template <class Bits, class Index>
__global__ __launch_bounds__(tuning::widest_wave) void reduce_ragged_kernel(
    const RaggedPolicy policy, const Reduction<Bits, Index> r) {
  if (wave::size < tuning::widest_wave && threadIdx.x >= wave::size) return;
  __builtin_assume(r.segments.offsets != nullptr);
  const MergePath path(r.segments);
  const Index step = Index(blockIdx.x) * policy.share_steps;
  const PathPoint from =
      path.point(step, count_ends_before<Index>(path, step, 0, policy.segment_bits));
  if (r.carries.are_needed()) r.carries.first_segment[blockIdx.x] = from.segment;
  check_offsets(r.job, blockIdx.x * wave::size + threadIdx.x, policy.shares * wave::size);
  const Candidate tail = RaggedShare<Bits, Index>(r, policy, from).run();
  if (r.carries.are_needed()) r.carries.tails[blockIdx.x] = tail;
}

}  // namespace nan8::gpu_backend
