/// Reduces segments without features. A block streams long ones, and takes short ones by windows.
#pragma once

#include "hip/reduce/long_run.hpp"
#include "hip/reduce/tuning.hpp"
#include "hip/reduce/window.hpp"

namespace nan8::gpu_backend {

template <class Bits>
inline constexpr int64_t line_tile = tuning::line_tile_bytes / int{sizeof(Bits)};

/// The best so far of the segment that a block is in the middle of. Only thread 0 uses it, and in
/// shared memory it costs no registers.
class OpenSegment {
 public:
  __device__ OpenSegment() {
    if (threadIdx.x == 0) set({});
  }

  __device__ void add(Candidate candidate) { set(better({memory()[0], memory()[1]}, candidate)); }

  __device__ Candidate take() {
    const Candidate best{memory()[0], memory()[1]};
    set({});
    return best;
  }

 private:
  static __device__ int64_t* memory() {
    __shared__ int64_t fields[2];
    return fields;
  }

  static __device__ void set(Candidate candidate) {
    memory()[0] = candidate.key;
    memory()[1] = candidate.position;
  }
};

template <class Bits>
__global__ NAN8_LAUNCH_BOUNDS void reduce_lines_kernel(const Reduction<Bits> r, int64_t) {
  const Segments& segments = r.job.segments;
  const MergePath path(segments);
  const auto cut = [&](int64_t share) {
    return find_together(path, segments, path.cut(share, r.shares, line_tile<Bits>));
  };
  const PathPoint from = cut(blockIdx.x);
  const Share share = between(from, cut(blockIdx.x + 1));

  const auto finish = [&](int64_t segment, Candidate winner) {
    r.check_offsets(segment);
    if (r.is_handed_on(segment, share)) {
      r.carries.head[blockIdx.x] = winner;
    } else {
      r.write(segment, {}, winner.position);
    }
  };

  PathPoint at = share.from;
  OpenSegment open;
  while (at.segment < share.to.segment || at.position < share.to.position) {
    const bool ends_here = at.segment < share.to.segment;
    const int64_t end =
        ends_here ? min_of(segments.end(at.segment), share.to.position) : share.to.position;
    const int64_t run =
        at.position < end && r.job.line.axis[0].stride[ReduceJob::in_x] == 1
            ? min_of(min_of(end - at.position, r.job.line.run_from(at.position)), int64_t{1} << 30)
            : 0;
    if (run >= Window<Bits>::size || (run > 0 && at.position + run == share.to.position)) {
      const Candidate found = search_long_run(r.ordering, r.at(at.position), int(run));
      if (threadIdx.x == 0) open.add({found.key, at.position + found.position});
      at.position += run;
      if (ends_here && at.position == end) {
        if (threadIdx.x == 0) finish(at.segment, open.take());
        ++at.segment;
      }
    } else {
      const Window<Bits> window(r, at, share.to);
      for (int64_t i = threadIdx.x; i < window.ended(); i += tuning::workgroup_size) {
        const Candidate best = window.best_of(at.segment + i);
        finish(at.segment + i, i == 0 ? better(open.take(), best) : best);
      }
      at = {at.segment + window.ended(), window.stop()};
      if (threadIdx.x == 0) open.add(window.best_of(at.segment));
    }
  }
  if (threadIdx.x == 0 && r.shares > 1) {
    r.carries.open_segment[blockIdx.x] = share.to.segment;
    r.carries.tail[blockIdx.x] = open.take();
  }
}

}  // namespace nan8::gpu_backend
