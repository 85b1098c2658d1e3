/// Top-k of any row and any k. A workgroup reads a row once, a tile at a time, through its pool.
///
/// Where rows are few and long, each is cut into chunks. A workgroup then leaves its chunk's best k
/// entries in the workspace, and a second kernel puts those through a pool in turn.
#pragma once

#include "hip/topk/pool.hpp"
#include "hip/topk/row.hpp"

namespace nan8::gpu_backend {

struct LongRowPolicy {
  int32_t threads;
  int32_t capacity;            ///< of the pool
  int32_t chunks;              ///< of each row
  int32_t rows_per_workgroup;  ///< 1, or else several, of which only the long ones are taken
  void* carries;               ///< [row][chunk][k] stored entries, if there are several chunks
};

template <class Bits>
__device__ inline void write_winners(const Selection<Bits>& s, const Row<Bits>& row,
                                     Pool<Bits>& pool) {
  pool.list_winners(s.by_index, [&](int place, auto winner) { row.write(place, winner); });
}

/// Searches the chunk `blockIdx.y` of a row.
template <class Bits>
__device__ inline void search_chunk(const LongRowPolicy& policy, const Selection<Bits>& s,
                                    int64_t number) {
  constexpr int n = pack_size<Bits>;
  const Row<Bits> row(s, number);
  Pool<Bits> pool(s.k(), policy.capacity, policy.threads);

  // Chunks are cut from the row's own range, and their packs start on aligned addresses.
  const int skew = row.stride() == 1 ? skew_of<n>(row.element(row.begin)) : 0;
  const auto tile = uint32_t(policy.threads * tuning::batch_size<Bits>);
  const uint32_t tiles = (row.end - row.begin + skew + tile - 1) >> bits_for(tile);
  const int64_t chunk = int64_t{(tiles + policy.chunks - 1) / policy.chunks} * tile;
  const int64_t origin = int64_t{row.begin} - skew + blockIdx.y * chunk;
  const int64_t end = min_of<int64_t>(origin + chunk, row.begin < row.end ? row.end : origin);

  // A wave takes neighbouring packs, so that it can leave out those past the end.
  const int own_part = wave::uniform(int(threadIdx.x) & -wave::size) * tuning::batch_size<Bits>;
  for (int64_t at = origin; at < end; at += tile) {
    const int left = int(min_of<int64_t>(end - at, tile)) - own_part;
    const int packs =
        min_of((max_of(left, 1) - 1) / (wave::size * n) + 1, Batch<Bits, n>::most_packs);
    const auto first_end = uint32_t(at + own_part + n) + wave::lane() * n;
    pool.add(load_batch<n>(s, row, row.begin, uint32_t(end), first_end, wave::size * n, packs));
  }

  if (policy.chunks == 1) return write_winners(s, row, pool);
  pool.thin(s.k());
  auto* carries = static_cast<typename Entries<Bits>::Stored*>(policy.carries) +
                  (uint32_t(number) * policy.chunks + blockIdx.y) * s.k();
  for (int place = int(threadIdx.x); place < s.k(); place += policy.threads)
    carries[place].set(pool[place]);
}

/// The grid's x runs over rows from `first_row` on, and its y over chunks.
template <class Bits>
__global__ __launch_bounds__(tuning::largest_workgroup) void topk_long_rows_kernel(
    const LongRowPolicy policy, const int64_t first_row, const Selection<Bits> s) {
  const int64_t first = first_row + int64_t{blockIdx.x} * policy.rows_per_workgroup;
  uint64_t taken = 1;
  if (policy.rows_per_workgroup > 1) {
    bool is_long = false;
    if (wave::lane() < policy.rows_per_workgroup && first + wave::lane() < s.job.rows.size()) {
      const TopKJob::Range range = s.job.clamped(s.job.given_range(first + wave::lane()));
      is_long = range.end - range.begin > tuning::longest_short_segment;
    }
    taken = wave::ballot(is_long);
  }
  for (; taken != 0; taken &= taken - 1)
    search_chunk(policy, s, first + platform::trailing_zeros(uint32_t(taken)));
}

/// The grid runs over all rows.
template <class Bits>
__global__ __launch_bounds__(tuning::largest_workgroup) void topk_carries_kernel(
    const LongRowPolicy policy, const Selection<Bits> s) {
  const int count = policy.chunks * s.k();
  const auto* carries =
      static_cast<const typename Entries<Bits>::Stored*>(policy.carries) + blockIdx.x * count;
  Pool<Bits> pool(s.k(), policy.capacity, policy.threads);
  for (int at = 0; at < count; at += policy.threads * tuning::batch_size<Bits>) {
    Batch<Bits, 2> batch;
    batch.packs = min_of(((count - at - 1) >> bits_for(2 * policy.threads)) + 1, batch.most_packs);
    const auto for_each_place = [&](auto f) {
      int place = at + int(threadIdx.x) - policy.threads;
      batch.for_each([&](auto& entry) { f(entry, place += policy.threads); });
    };
    for_each_place(
        [&](auto& entry, int place) { entry = carries[uint32_t(min_of(place, count - 1))].get(); });
    for_each_place([&](auto& entry, int place) {
      if (place >= count) entry = Entries<Bits>::none;
    });
    pool.add(batch);
  }
  write_winners(s, Row<Bits>(s, blockIdx.x), pool);
}

}  // namespace nan8::gpu_backend
