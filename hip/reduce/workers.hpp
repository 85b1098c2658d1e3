/// A block as workers: groups of neighbouring lanes, which take different features of one row.
#pragma once

#include "hip/reduce/reduction.hpp"

namespace nan8::gpu_backend {

struct Worker {
  int lanes;
  int count;
  int index;
  int lane;

  __device__ explicit Worker(int lane_bits)
      : lanes(1 << lane_bits),
        count(tuning::workgroup_size >> lane_bits),
        index(int(threadIdx.x) >> lane_bits),
        lane(int(threadIdx.x) & (lanes - 1)) {}

  __device__ bool is_last() const { return index == count - 1; }

  struct Scanned {
    Candidate previous;  ///< the worker before's `own`
    Candidate own;
  };

  /// Lane by lane, the best of this worker's candidate and those of the `reach` workers before it.
  /// rocPRIM's scans run along neighbouring threads, and these are `lanes` apart.
  __device__ Scanned scan(Candidate own, int reach) const {
    __shared__ int64_t keys[tuning::workgroup_size];
    __shared__ int64_t positions[tuning::workgroup_size];
    const auto exchange = [&](int distance, bool wanted) {
      keys[threadIdx.x] = own.key;
      positions[threadIdx.x] = own.position;
      __syncthreads();
      const int source = int(threadIdx.x) - distance * lanes;
      const Candidate other = wanted ? Candidate{keys[source], positions[source]} : Candidate{};
      __syncthreads();
      return other;
    };
#pragma unroll 1
    for (int distance = 1; distance < count; distance *= 2) {
      own = better(exchange(distance, distance <= reach), own);
    }
    return {exchange(1, index > 0), own};
  }
};

}  // namespace nan8::gpu_backend
