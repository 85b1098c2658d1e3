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
#include "hip/topk/batch.hpp"

namespace nan8::gpu_backend {

/// A group's shared memory is its winners, then its survivors, and then their count.
struct ShortRowPolicy {
  int32_t lane_bits;       ///< a group has 2^lane_bits lanes: at least k, and at least 8
  int32_t most_survivors;  ///< with room for padding

  constexpr int lanes() const { return 1 << lane_bits; }
  constexpr int entries_per_group() const { return lanes() + most_survivors + 1; }
};

template <class Bits>
class ShortRowSearch {
  using E = Entries<Bits>;
  using Entry = typename E::Entry;
  using Stored = typename E::Stored;

 public:
  __device__ ShortRowSearch(const ShortRowPolicy& policy, int k)
      : k_(k),
        lanes_(policy.lanes()),
        lane_(int(threadIdx.x) & (lanes_ - 1)),
        winners_(shared_memory<Stored>() +
                 (threadIdx.x >> policy.lane_bits) * policy.entries_per_group()),
        survivors_(winners_ + lanes_),
        count_(reinterpret_cast<int*>(survivors_ + policy.most_survivors)) {}

  __device__ int lane() const { return lane_; }

  /// Lane i holds winner i of the elements so far.
  __device__ Entry winner() const { return winner_; }

  /// The lane's winner so far takes part as one more of its elements.
  __device__ void meet(Batch<Bits, 4> batch) {
    const Entry best = max_of(winner_, batch.best());
    survivors_[lane_].set(best);
    winners_[lane_].set(E::none);
    *count_ = 0;
    wave::synchronize();
    place(best, lanes_);
    wave::synchronize();
    const Entry floor = max_of(winners_[k_ - 1].get(), E::none + 1);

    int next = atomicAdd(count_, batch.count_from(floor, int{winner_ >= floor}));
    const auto survive = [&](Entry entry) {
      if (entry >= floor) survivors_[next].set(entry);
      next = platform::opaque(next) + int{entry >= floor};
    };
    survive(winner_);
    batch.for_each(survive);
    wave::synchronize();
    const int count = *count_;
    survivors_[count + lane_ % E::entries_at_once].set(E::none);
    wave::synchronize();
#pragma unroll 1
    for (int own = lane_; own < count; own += lanes_) place(survivors_[own].get(), count);
    wave::synchronize();
    winner_ = winners_[lane_].get();
  }

  /// Where this lane's winner stands in the order of columns. Padding stays at the end.
  __device__ int place_by_column() const {
    return winner_ == E::none ? lane_ : E::rank(winner_, winners_, k_, E::column_bits);
  }

 private:
  /// Puts one of `count` survivors in its place among the winners, if it has one.
  __device__ void place(Entry survivor, int count) const {
    const int rank = E::rank(survivor, survivors_, count);
    if (rank < k_) winners_[rank].set(survivor);
  }

  int k_;
  int lanes_;
  int lane_;
  Stored* winners_;
  Stored* survivors_;
  int* count_;
  Entry winner_ = E::none;
};

/// The grid runs over the rows from `first_row` to `last_row`. A batch has `Quads` packs of four.
template <class Bits, int Quads>
__global__ __launch_bounds__(tuning::smallest_workgroup) void topk_short_rows_kernel(
    const ShortRowPolicy policy, const int64_t first_row, const int64_t last_row,
    const Selection<Bits> s) {
  const uint32_t group =
      (blockIdx.x * tuning::smallest_workgroup + threadIdx.x) >> policy.lane_bits;
  // Groups beyond the last row repeat it, since every lane has to take part.
  const Row<Bits> row(s, first_row + min_of(group, uint32_t(last_row - first_row)));
  ShortRowSearch<Bits> search(policy, s.k());

  const int distance = 4 * policy.lanes();
  const bool is_taken = row.end - row.begin <= tuning::longest_short_segment;
  const uint32_t end = is_taken ? row.end : row.begin;
  for (uint32_t at = row.begin; wave::ballot(at < end) != 0; at += Quads * distance)
    search.meet(load_batch<4>(s, row, at, end, at + 4 * search.lane() + 4, distance, Quads));
  if (is_taken && search.lane() < s.k())
    row.write(s.by_index ? search.place_by_column() : search.lane(), search.winner());
}

}  // namespace nan8::gpu_backend
