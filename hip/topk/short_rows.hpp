/// Top-k of short rows with a small k, such as a router's. A group of lanes takes a row, and never
/// waits for another wave.
///
/// Each lane finds the best of its own elements. At least k elements reach the k-th best of those,
/// so it is a floor under the winners, and usually few others reach it. The elements that do are
/// then ranked, each by counting those above it. For k = 2, with four lanes of three elements:
///
///     elements       1 9 8 | 2 0 3 | 7 4 6 | 5 1 2
///     a lane's best    9   |   3   |   7   |   5       so the floor is 7
///     survivors      9 8 7                             of which 9 and 8 win
#pragma once

#include "hip/runtime/launch.hpp"
#include "hip/topk/row.hpp"

namespace nan8::gpu_backend {

/// A group's shared memory is its winners, then its survivors, and then their count.
struct ShortRowPolicy {
  /// Ranking reads this many entries at a time.
  static constexpr int entries_at_once = 4;

  int32_t lane_bits;       ///< a group has 2^lane_bits lanes: at least k, and at least 4
  int32_t most_survivors;  ///< with room for padding

  constexpr int lanes() const { return 1 << lane_bits; }
  constexpr int entries_per_group() const { return lanes() + most_survivors + entries_at_once; }
};

template <class Bits>
class ShortRowSearch {
  using E = Entries<Bits>;
  using Entry = typename E::Entry;
  using Stored = typename E::Stored;
  using Quads = Batch<Bits, 4>;

 public:
  __device__ ShortRowSearch(const ShortRowPolicy& policy, int k)
      : k_(k),
        lanes_(policy.lanes()),
        lane_(int(threadIdx.x) & (lanes_ - 1)),
        winners_(shared_memory<Stored>() +
                 (threadIdx.x >> policy.lane_bits) * policy.entries_per_group()),
        survivors_(winners_ + lanes_),
        count_(survivors_[policy.most_survivors].words) {}

  __device__ int lane() const { return lane_; }

  /// Lane i holds winner i of the elements so far.
  __device__ Entry winner() const { return winner_; }

  __device__ void meet(const Quads& batch) {
    Entry best = E::none;
    batch.for_each([&](uint32_t bit, Entry entry) {
      if ((batch.absent() & bit) == 0) best = max_of(best, entry);
    });
    survivors_[lane_].set(best);
    winners_[lane_].set(E::none);
    *count_ = 0;
    rank_survivors(lanes_);
    floor_ = max_of(floor_, winners_[k_ - 1].get());

    if (winner_ >= floor_) add_survivor(winner_);
    batch.for_each([&](uint32_t bit, Entry entry) {
      if (entry >= floor_ && (batch.absent() & bit) == 0) add_survivor(entry);
    });
    wave::synchronize();
    const int count = int(*count_);
    survivors_[count + lane_ % ShortRowPolicy::entries_at_once].set(E::none);
    rank_survivors(count);
    winner_ = winners_[lane_].get();
    floor_ = max_of(floor_, winners_[k_ - 1].get());
    wave::synchronize();
  }

  /// Where this lane's winner stands in the order of columns. Padding stays at the end.
  __device__ int place_by_column() const {
    if (winner_ == E::none) return lane_;
    int place = 0;
    for (int i = 0; i < k_; ++i) place += int{winners_[i].words[0] > uint32_t(winner_)};
    return place;
  }

 private:
  __device__ void add_survivor(Entry entry) const { survivors_[atomicAdd(count_, 1U)].set(entry); }

  /// Puts the best k survivors among the winners, in order.
  __device__ void rank_survivors(int count) const {
    wave::synchronize();
#pragma unroll 1
    for (int own = lane_; own < count; own += lanes_) {
      const Entry entry = survivors_[own].get();
      int rank = 0;
#pragma unroll 1
      for (const Stored* other = survivors_; other < survivors_ + count;) {
#pragma unroll
        for (int i = 0; i < ShortRowPolicy::entries_at_once; ++i)
          rank += int{(other++)->get() > entry};
      }
      if (rank < k_) winners_[rank].set(entry);
    }
    wave::synchronize();
  }

  int k_;
  int lanes_;
  int lane_;
  Stored* winners_;
  Stored* survivors_;
  uint32_t* count_;
  Entry winner_ = E::none;
  Entry floor_ = E::none + 1;
};

/// The grid runs over the rows from `first_row` to `last_row`.
template <class Bits>
__global__ __launch_bounds__(tuning::smallest_workgroup) void topk_short_rows_kernel(
    const ShortRowPolicy policy, const int64_t first_row, const int64_t last_row,
    const Selection<Bits> s) {
  const uint32_t group =
      (blockIdx.x * tuning::smallest_workgroup + threadIdx.x) >> policy.lane_bits;
  // Groups beyond the last row repeat it, since every lane has to take part.
  const Row<Bits> row(s, first_row + min_of(group, uint32_t(last_row - first_row)));
  ShortRowSearch<Bits> search(policy, s.k());

  const int distance = 4 * policy.lanes();
  for (uint32_t at = row.begin; wave::ballot(at < row.end) != 0;) {
    const uint32_t left = row.end - at;
    int packs = 1;
#pragma unroll
    for (int p = 1; p < Batch<Bits, 4>::most_packs; ++p)
      packs += int{wave::ballot(left > uint32_t(p * distance)) != 0};
    search.meet({s, row, at, row.end, at + 4 * search.lane(), distance, packs});
    at += min_of<uint32_t>(left, packs * distance);
  }
  if (search.lane() < s.k())
    row.write(s.by_index ? search.place_by_column() : search.lane(), search.winner());
}

}  // namespace nan8::gpu_backend
