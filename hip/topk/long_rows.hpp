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
  int32_t capacity;  ///< of the pool
  int32_t chunks;    ///< of each row
  void* carries;     ///< [row][chunk][k] stored entries, if there are several chunks
};

template <class Bits>
__device__ inline void write_winners(const Selection<Bits>& s, const Row<Bits>& row,
                                     Pool<Bits>& pool, int threads) {
  // A sort by value drops the extra entries for nothing, if they don't take it past a power of two.
  pool.thin(s.by_index ? s.k() : 1 << bits_for(s.k()));
  pool.sort(s.by_index);
  for (int place = int(threadIdx.x); place < s.k(); place += threads) row.write(place, pool[place]);
}

/// The grid's x runs over rows from `first_row` on, and its y over chunks.
template <class Bits>
__global__ __launch_bounds__(tuning::largest_workgroup) void topk_long_rows_kernel(
    const LongRowPolicy policy, const int64_t first_row, const Selection<Bits> s) {
  constexpr int n = pack_size<Bits>;
  using Packs = Batch<Bits, n>;
  const Row<Bits> row(s, first_row + blockIdx.x);
  Pool<Bits> pool(s.k(), policy.capacity, policy.threads);

  // Chunks are cut from the row's own range, and their packs start on aligned addresses.
  const int skew = row.stride() == 1 ? skew_of<n>(row.element(row.begin)) : 0;
  const auto tile = uint32_t(policy.threads * tuning::batch_size);
  const uint32_t tiles = (row.end - row.begin + skew + tile - 1) >> bits_for(tile);
  const int64_t chunk = int64_t{(tiles + policy.chunks - 1) / policy.chunks} * tile;
  const int64_t origin = int64_t{row.begin} - skew + blockIdx.y * chunk;
  const int64_t end = min_of<int64_t>(origin + chunk, row.begin < row.end ? row.end : origin);

  // A wave takes neighbouring packs, so that it can leave out those past the end.
  const int own_part = wave::uniform(int(threadIdx.x) & -wave::size) * tuning::batch_size;
  for (int64_t at = origin; at < end; at += tile) {
    const int left = int(min_of<int64_t>(end - at, tile)) - own_part;
    const int packs = min_of((max_of(left, 1) - 1) / (wave::size * n) + 1, Packs::most_packs);
    pool.add(Packs(s, row, row.begin, uint32_t(end), at + own_part + wave::lane() * n,
                   wave::size * n, packs));
  }

  if (policy.chunks == 1) return write_winners(s, row, pool, policy.threads);
  pool.thin(s.k());
  auto* carries = static_cast<typename Entries<Bits>::Stored*>(policy.carries) +
                  (blockIdx.x * policy.chunks + blockIdx.y) * s.k();
  for (int place = int(threadIdx.x); place < s.k(); place += policy.threads)
    carries[place].set(pool[place]);
}

/// A lane's share of the entries that the chunks left. It serves a pool as a Batch does.
template <class Bits>
class CarryBatch {
  using E = Entries<Bits>;

 public:
  static constexpr int size = tuning::bytes_in_flight / sizeof(typename E::Stored);

  __device__ CarryBatch(const typename E::Stored* carries, int first, int distance, int count) {
#pragma unroll
    for (int i = 0; i < size; ++i) {
      const int at = first + i * distance;
      entries_[i] = carries[min_of(at, count - 1)].get();
      absent_ |= uint32_t{at >= count} << i;
    }
  }

  template <class F>
  __device__ void for_each(F f) const {
#pragma unroll
    for (int i = 0; i < size; ++i) f(1U << i, entries_[i]);
  }

  __device__ uint32_t absent() const { return absent_; }

 private:
  typename E::Entry entries_[size];
  uint32_t absent_ = 0;
};

/// The grid runs over all rows.
template <class Bits>
__global__ __launch_bounds__(tuning::largest_workgroup) void topk_carries_kernel(
    const LongRowPolicy policy, const Selection<Bits> s) {
  const int count = policy.chunks * s.k();
  const auto* carries =
      static_cast<const typename Entries<Bits>::Stored*>(policy.carries) + blockIdx.x * count;
  Pool<Bits> pool(s.k(), policy.capacity, policy.threads);
  for (int at = 0; at < count; at += policy.threads * CarryBatch<Bits>::size)
    pool.add(CarryBatch<Bits>(carries, at + int(threadIdx.x), policy.threads, count));
  write_winners(s, Row<Bits>(s, blockIdx.x), pool, policy.threads);
}

}  // namespace nan8::gpu_backend
