/// The second kernel, which finishes the segments that the first had to cut up. Since it runs
/// afterwards, results need no atomics and the workspace needn't be cleared.
#pragma once

#include "hip/reduce/reduction.hpp"
#include "hip/reduce/tuning.hpp"

namespace nan8::gpu_backend {

/// How the first kernel cut its work: each row into `chunks`, or else the merge path into shares.
struct Cuts {
  int32_t chunks;
  int32_t shares;
  int64_t share_steps;
};

/// A segment whose winner is among the tails of shares `first` to `last` - 1 and the head of
/// `last`.
template <class Index>
struct CutSegment {
  Index segment;  ///< -1 if there is none
  int first;
  int last;
};

/// Row number `number`, or else the first segment that ends in share number `number`.
template <class Bits, class Index>
__device__ inline CutSegment<Index> cut_segment(const Reduction<Bits, Index>& r, const Cuts& cuts,
                                                int number) {
  if (cuts.chunks > 0) return {number, number * cuts.chunks, (number + 1) * cuts.chunks - 1};
  const auto segment = Index(r.carries.first_segment[number]);
  const auto next = Index(r.carries.first_segment[min_of(number + 1, cuts.shares - 1)]);
  if (segment >= (number + 1 < cuts.shares ? next : r.segments.count)) return {-1, 0, 0};
  using Unsigned = std::make_unsigned_t<Index>;
  const auto start = Unsigned(MergePath(r.segments).step_of_start(segment));
  return {segment, int(min_of<Unsigned>(start / Unsigned(cuts.share_steps), number)), number};
}

/// Each group of `lanes` lanes finishes one feature of a segment.
template <bool HasFeatures, class Bits, class Index>
__device__ inline void finish_feature(const Reduction<Bits, Index>& r, const CutSegment<Index>& cut,
                                      int features, int feature, int lane_bits) {
  using Key = typename Keys<Bits>::Key;
  const int lanes = 1 << lane_bits;

  // Shares follow each other along the line, so a tie goes to the earlier, and `at` is a share.
  Leader<Bits> own;
  Index position = 0;
  const auto meet = [&]<int Batch>(int first) {
    const auto share = [&](int i) {
      return min_of(first + (int(threadIdx.x) & (lanes - 1)) + i * lanes, cut.last);
    };
    Candidate found[Batch];
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const Candidate* carries = share(i) == cut.last ? r.carries.heads : r.carries.tails;
      found[i] = carries[uint32_t(share(i) * features + feature)];
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      // Among bad offsets a head may never have been written, and then holds anything.
      const bool is_on_line = uint64_t(found[i].position) < uint64_t(r.segments.positions);
      if (is_on_line & ((Key(found[i].key) > own.key) | (own.at == own.nowhere))) {
        own = {Key(found[i].key), uint32_t(share(i))};
        position = Index(found[i].position);
      }
    }
  };
  meet.template operator()<1>(cut.first);
  for (int first = cut.first + lanes; first <= cut.last; first += tuning::carries_in_flight * lanes)
    meet.template operator()<tuning::carries_in_flight>(first);

  const Leader<Bits> best = agree_on_best(own, min_of(lanes, wave::size));
  if (own.at != best.at) return;

  const bool is_empty = best.at == best.nowhere;
  auto to = r.offsets_in(r.job.features, feature);
  const auto of_segment = r.offsets_in(r.job.results, cut.segment);
  for (const int k : {ReduceJob::in_values, ReduceJob::in_indices}) to[k] += of_segment[k];
  r.write_index(to, is_empty ? -1 : position - r.index_origin(cut.segment));
  if (r.job.values == nullptr) return;
  const auto find = [&] {
    // A compact call's line has a second axis if rows are padded.
    if (r.is_compact && !HasFeatures && !r.segments.is_ragged())
      return of_segment[ReduceJob::in_x] + position - cut.segment * r.segments.length;
    return r.offset_of(position) + to[ReduceJob::in_x];
  };
  r.write_value(to, is_empty ? Bits(r.job.empty) : r.value_of(best.key, find));
}

/// The grid's x runs over rows or shares, and its y over features. A segment may have two carries
/// or thousands, which only the offsets tell; so the kernel itself chooses the lanes for a feature.
template <class Bits, class Index, bool HasFeatures>
__global__ __launch_bounds__(tuning::workgroup_size) void gather_carries_kernel(
    const Cuts cuts, const Reduction<Bits, Index> r) {
  const CutSegment<Index> cut = wave::uniform(cut_segment(r, cuts, int(blockIdx.x)));
  if (cut.segment < 0) return;
  const int lane_bits = min_of(bits_for(cut.last - cut.first + 1), bits_for(wave::size));
  if constexpr (HasFeatures) {
    const int features = int(r.feature_count);
    const int first = int(blockIdx.y) * tuning::features_per_gather;
    const int end = min_of(first + tuning::features_per_gather, features);
    const int wave_start = wave::uniform(int(threadIdx.x) & -wave::size);
    for (int taken = first + (wave_start >> lane_bits); taken < end;
         taken += tuning::workgroup_size >> lane_bits) {
      finish_feature<HasFeatures>(r, cut, features,
                                  min_of(taken + (wave::lane() >> lane_bits), end - 1), lane_bits);
    }
  } else {
    finish_feature<HasFeatures>(r, cut, 1, 0, lane_bits);
  }
}

}  // namespace nan8::gpu_backend
