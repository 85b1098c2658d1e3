/// The entries that may still win, in a workgroup's shared memory.
///
/// An element joins the pool only if it reaches the floor. When the pool is full it is thinned: a
/// search by digits raises the floor to a value that at least k entries reach, and the rest go.
/// That makes room for a fixed share of the pool at a fixed cost, so even a rising row, in which
/// every element joins, takes linear time. In a shuffled row of n, about k ln(n / k) join.
#pragma once

#include "hip/runtime/launch.hpp"
#include "hip/runtime/wave.hpp"
#include "hip/topk/batch.hpp"

namespace nan8::gpu_backend {

/// Every thread of the workgroup makes each call.
template <class Bits>
class Pool {
  using E = Entries<Bits>;
  using Entry = typename E::Entry;
  using Unsigned = typename E::Unsigned;
  using Stored = typename E::Stored;

 public:
  __device__ Pool(int k, int capacity, int threads)
      : k_(k), capacity_(capacity), threads_(threads) {
    if (threadIdx.x == 0) shared().size = 0;
    __syncthreads();  // and every wave is done with the pool before this one
  }

  template <int N>
  __device__ void add(Batch<Bits, N> batch) {
    for (;;) {
      const int joining = batch.count_from(floor_);
      if (wave::ballot(joining > 0) != 0) {
        Stored* next = entries() + reserve(joining);
        batch.for_each([&](Entry& entry) {
          if ((entry >= floor_) & (next < entries() + capacity_)) {
            (next++)->set(entry);
            entry = E::none;
          }
        });
      }
      if (read_size() <= capacity_) return;
      size_ = capacity_;
      thin(k_ + (capacity_ - k_) / 4);
    }
  }

  /// Keeps only the best entries: at least k of them, and at most `most`.
  __device__ void thin(int most) {
    if (size_ <= most) return;
    raise_floor(most);
    if (threadIdx.x == 0) shared().size = 0;
    for (int first = 0; first < size_; first += threads_) {
      const Entry entry = (*this)[first + int(threadIdx.x)];
      __syncthreads();  // no entry moves to a place that has yet to be read
      if (entry >= floor_) entries()[atomicAdd(&shared().size, 1)].set(entry);
    }
    read_size();
  }

  /// Calls `f(place, entry)` for each of the best k: in their order, or in that of their columns.
  /// `none` fills the places that are left over.
  template <class F>
  __device__ void list_winners(bool by_column, F f) {
    const Entry compared = by_column ? E::column_bits : ~Entry{0};
    // An order by value drops extra entries for nothing, so the search for them can stop early.
    thin(by_column ? k_ : max_of(1 << bits_for(k_), wave::size));
    const int thread = int(threadIdx.x);
    if (size_ > min_of(tuning::most_entries_to_rank, threads_)) {
      sort(compared);
      for (int place = thread; place < k_; place += threads_) f(place, (*this)[place]);
      return;
    }
    if (thread < E::entries_at_once) entries()[size_ + thread].set(E::none);
    __syncthreads();
    for (int own = thread; own < max_of(size_, k_); own += threads_) {
      const Entry entry = (*this)[own];
      const int place = own < size_ ? E::rank(entry, entries(), size_, compared) : own;
      if (place < k_) f(place, entry);
    }
  }

  __device__ Entry operator[](int place) const {
    return place < size_ ? entries()[place].get() : E::none;
  }

 private:
  /// A bitonic sort. In this form of it every exchange points the same way, so places past the end
  /// can simply be skipped.
  __device__ void sort(Entry compared) const {
    int last_distance = 0;
    for (int half = 1; half < size_; half *= 2) {
      for (int distance = half; distance > 0; distance /= 2) {
        // Pairs that lie close together belong to one wave.
        if (max_of(distance, last_distance) > wave::size) __syncthreads();
        wave::synchronize();
        last_distance = distance;
        const int partner = distance == half ? 2 * half - 1 : distance;
        for (int pair = int(threadIdx.x);; pair += threads_) {
          const int lower = 2 * pair - (pair & (distance - 1));
          const int upper = lower ^ partner;
          if (lower >= size_) break;
          if (upper >= size_) continue;
          const Entry a = entries()[lower].get();
          const Entry b = entries()[upper].get();
          if ((a & compared) >= (b & compared)) continue;
          entries()[lower].set(b);
          entries()[upper].set(a);
        }
      }
    }
    __syncthreads();
  }

  static constexpr int digit_bits = 8;
  static constexpr int digits = 1 << digit_bits;

  struct Shared {
    alignas(16) int histogram[digits];  // from the highest digit down
    int size;                           // above the capacity if some entries found no room
  };

  static __device__ Shared& shared() {
    __shared__ Shared memory;
    return memory;
  }

  static __device__ Stored* entries() { return shared_memory<Stored>(); }

  __device__ int read_size() {
    __syncthreads();
    size_ = wave::uniform(shared().size);
    __syncthreads();  // every wave has read the same size
    return size_;
  }

  /// The first of `count` new places, for one atomic in each wave.
  static __device__ int reserve(int count) {
    const int up_to_here = wave::running_sum(count);
    const int total = wave::read_lane(up_to_here, wave::size - 1);
    int first = 0;
    if (wave::lane() == wave::size - 1) first = atomicAdd(&shared().size, total);
    return wave::read_lane(first, wave::size - 1) + up_to_here - count;
  }

  /// Cuts the range above the floor into 256 parts, counts the entries in each, and moves on into
  /// the part that holds the k-th best. No two entries are equal, so this ends.
  __device__ void raise_floor(int most) {
    int bits = E::bit_width(Unsigned(E::highest) - Unsigned(floor_));
    int above = 0;
    for (;;) {
      const int shift = max_of(bits - digit_bits, 0);
      const uint32_t parts = 1U << (bits - shift);
      for (int i = int(threadIdx.x); i < digits; i += threads_) shared().histogram[i] = 0;
      __syncthreads();
      for (int i = int(threadIdx.x); i < size_; i += threads_) {
        const Unsigned digit = (Unsigned(entries()[i].get()) - Unsigned(floor_)) >> shift;
        if (digit < parts) atomicAdd(&shared().histogram[digits - 1 - int(digit)], 1);
      }
      __syncthreads();
      const Part part = find_part(k_ - above);
      __syncthreads();
      floor_ = Entry(Unsigned(floor_) + (Unsigned(digits - 1 - part.place) << shift));
      if (above + part.up_to_here <= most) return;
      above += part.before;
      bits = shift;
    }
  }

  /// A place in the histogram, and the sums of the counts without it and with it.
  struct Part {
    int place;
    int before;
    int up_to_here;
  };

  /// The first part at which the sum reaches `wanted`. Each wave finds it for itself.
  static __device__ Part find_part(int wanted) {
    constexpr int per_lane = digits / wave::size;
    int counts[per_lane];
    int own = 0;
#pragma unroll
    for (int i = 0; i < per_lane; ++i)
      own += counts[i] = shared().histogram[wave::lane() * per_lane + i];
    const int sum = wave::running_sum(own);
    Part part{wave::lane() * per_lane, sum - own, sum - own + counts[0]};
#pragma unroll
    for (int i = 1; i < per_lane; ++i) {
      if (part.up_to_here < wanted)
        part = {part.place + 1, part.up_to_here, part.up_to_here + counts[i]};
    }
    return wave::read_lane(part, wave::count(sum < wanted));
  }

  int k_;
  int capacity_;
  int threads_;
  int size_ = 0;
  Entry floor_ = E::none + 1;
};

}  // namespace nan8::gpu_backend
