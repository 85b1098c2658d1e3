/// Reduces segments of rows: a graph's messages, or the columns of a matrix.
///
/// The lanes of a group lie side by side across the features, four to a lane, so their loads and
/// stores coalesce. A workgroup takes one share of the merge path, and each of its groups walks an
/// equal part of that. A segment that crosses parts is put together in shared memory, and one that
/// crosses shares by carries.hpp.
#pragma once

#include "hip/reduce/quad.hpp"
#include "hip/reduce/shares.hpp"
#include "host/plan/divisor.hpp"

namespace nan8::gpu_backend {

struct FeaturePolicy {
  int32_t lane_bits;  ///< a group has 2^lane_bits lanes
  Divisor part_steps;
  int32_t segment_bits;  ///< there are at most 2^segment_bits segments
  WideOperands wide;
  int64_t quads;
  int64_t tiles;  ///< the workgroups that take the same share, each for other features
  int64_t shares;

  constexpr int groups() const { return tuning::workgroup_size >> lane_bits; }
  constexpr int share_steps() const { return int(part_steps.value()) * groups(); }
};

/// For each thread, the leaders of the first segment that its group ends. The threads of one more
/// group stand for the segment that is still open at the end of the share.
template <class Bits>
class Heads {
  // The types that atomics take.
  using Key = std::conditional_t<sizeof(Bits) == 8, long long, int>;

 public:
  static __device__ void set(int thread, const Leaders<Bits>& leaders) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      shared().key[i][thread] = leaders[i].key;
      shared().at[i][thread] = leaders[i].at;
    }
  }

  static __device__ Leaders<Bits> get(int thread) {
    Leaders<Bits> leaders;
#pragma unroll
    for (int i = 0; i < 4; ++i) leaders[i] = {shared().key[i][thread], shared().at[i][thread]};
    return leaders;
  }

  /// The whole workgroup calls this, each thread to add its `tail`, if it has one, to the head of
  /// the thread `owner`. A tail lies before that head, so it wins with the best key, even on a tie.
  static __device__ void add(bool has_tail, const Leaders<Bits>& tail, int owner) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (has_tail) atomicMax(&shared().key[i][owner], Key{tail[i].key});
    }
    __syncthreads();  // every best key is known
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (has_tail && shared().key[i][owner] == tail[i].key)
        atomicMin(&shared().at[i][owner], tail[i].at);
    }
    __syncthreads();
  }

 private:
  static constexpr int threads = tuning::workgroup_size + tuning::lanes_across_features;

  struct Shared {
    Key key[4][threads];
    uint32_t at[4][threads];
  };

  static __device__ Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }
};

/// One lane's way through its group's part of the share. Positions count from the share's first.
template <class Bits, class Index>
struct PartWalk {
  const Reduction<Bits, Index>& r;
  const Quad<Bits, Index>& quad;
  Index origin;
  Index segment;
  uint32_t at;
  uint32_t steps_left;

  Leaders<Bits> leaders = {};
  uint32_t start = 0;  ///< of the present segment's rows in this part
  uint32_t stop = 0;
  bool has_head = false;

  /// Writes each segment that ends in the part but the first, which may have begun earlier and goes
  /// to Heads. What stays in `leaders` is the tail.
  __device__ void run() {
    begin_segment();
    // A single loop keeps all the groups of a wave busy, however their segments differ.
    while (steps_left > 0) {
      if (at < stop) {
        const Index position = origin + Index(at);
        auto count = min_of<uint32_t>(stop - at, Quad<Bits, Index>::batch);
        if (!r.is_compact && r.job.line.rank > 1) [[unlikely]]
          count = uint32_t(min_of<int64_t>(r.job.line.run_from(position), count));
        quad.meet_rows(leaders, position, at, int(count));
        at += count;
        steps_left -= count;
      }
      if (at == stop && steps_left > 0) end_segment();
    }
  }

  __device__ bool has_tail() const { return start < at; }

 private:
  __device__ void begin_segment() {
    start = stop = at;
    leaders.fill(Leader<Bits>::starting_at(at));
    if (segment >= r.segments.count) {
      steps_left = 0;
      return;
    }
    const Index length = r.segments.end(segment) - (origin + Index(at));
    stop += uint32_t(min_of<Index>(max_of<Index>(length, 0), Index(steps_left)));
  }

  __device__ void end_segment() {
    if (has_head) {
      quad.write(segment, leaders, start == at, origin, r.job.absolute ? 0 : origin + Index(start));
    } else if (start < at) {
      Heads<Bits>::set(int(threadIdx.x), leaders);
    }
    has_head = true;
    ++segment;
    --steps_left;
    begin_segment();
  }
};

template <class Bits, class Index>
__device__ inline void write_carries(Candidate* to, const Quad<Bits, Index>& quad,
                                     const Leaders<Bits>& leaders, Index origin) {
#pragma unroll
  for (int i = 0; i < 4; ++i) to[quad.feature(i)] = as_candidate(leaders[i], origin);
}

template <class Bits, class Index>
struct FeatureJob {
  FeaturePolicy policy;
  Reduction<Bits, Index> reduction;
};

template <class Bits, class Index>
__global__ __launch_bounds__(tuning::workgroup_size) void reduce_features_kernel(
    const FeatureJob<Bits, Index> job, int64_t first_workgroup) {
  const FeaturePolicy& policy = job.policy;
  const Reduction<Bits, Index>& r = job.reduction;
  using Unsigned = std::make_unsigned_t<Index>;
  const auto workgroup = Index(first_workgroup + blockIdx.x);
  const auto share = Index(Unsigned(workgroup) / Unsigned(policy.tiles));
  const int thread = int(threadIdx.x);
  const int lanes = 1 << policy.lane_bits;
  const int lane = thread & (lanes - 1);
  const Index quad_number = (workgroup - share * Index(policy.tiles)) * lanes + lane;
  const bool has_quad = quad_number < Index(policy.quads);
  const Quad<Bits, Index> quad(r, policy.wide, has_quad ? quad_number : 0);

  // A wave finds the segments at both ends of the share, and then each group its own among them.
  const MergePath path(r.segments);
  const Index first_step = share * policy.share_steps();
  const int own_steps = (thread >> policy.lane_bits) * int(policy.part_steps.value());
  Index low = 0;
  Index high = 0;
  if (r.segments.is_ragged()) {
    low = count_ends_before<Index>(path, first_step, 0, policy.segment_bits);
    high = count_ends_before<Index>(path, first_step + policy.share_steps(), low,
                                    bits_for(policy.share_steps()));
  }
  const PathPoint share_from = path.find(first_step, low, low);
  const PathPoint from = path.find(first_step + own_steps, low, min_of(high, low + own_steps));
  const auto origin = Index(share_from.position);

  const bool has_carries = r.carries.are_needed();
  Heads<Bits>::set(thread, {});
  if (has_carries && thread < lanes) Heads<Bits>::set(tuning::workgroup_size + lane, {});
  PartWalk<Bits, Index> walk{r,
                             quad,
                             origin,
                             Index(from.segment),
                             uint32_t(from.position - origin),
                             has_quad ? policy.part_steps.value() : 0};
  walk.run();

  // A tail goes to the group that ends its segment.
  uint32_t owner = 0;
  if (walk.has_tail()) {
    const auto end = Unsigned(path.step_of_end(walk.segment) - first_step);
    const auto within = uint32_t(min_of<Unsigned>(end, policy.share_steps() - !has_carries));
    owner = policy.part_steps.divide(within).quotient;
  }
  Heads<Bits>::add(walk.has_tail(), walk.leaders, int(owner << policy.lane_bits) + lane);

  if (walk.has_head) {
    const Leaders<Bits> head = Heads<Bits>::get(thread);
    if (has_carries && from.segment == share_from.segment) {
      write_carries(r.carries.heads + share * r.feature_count, quad, head, origin);
    } else {
      quad.write(Index(from.segment), head, head[0].at == Leader<Bits>::nowhere, origin,
                 r.index_origin(Index(from.segment)));
    }
  }
  if (has_carries && has_quad && thread < lanes) {
    write_carries(r.carries.tails + share * r.feature_count, quad,
                  Heads<Bits>::get(tuning::workgroup_size + lane), origin);
    if (quad_number == 0) r.carries.first_segment[share] = share_from.segment;
  }
  check_offsets(r.job, int64_t{workgroup} * tuning::workgroup_size + thread,
                policy.shares * policy.tiles * tuning::workgroup_size);
}

}  // namespace nan8::gpu_backend
