/// The second kernel: finishes each share's first segment with the tails of the shares before it.
#pragma once

#include "hip/reduce/workers.hpp"

namespace nan8::gpu_backend {

template <class Bits>
__global__ NAN8_LAUNCH_BOUNDS void gather_carries_kernel(const Reduction<Bits> r,
                                                         int64_t first_block) {
  const int64_t block = first_block + blockIdx.x;
  const int share = int(block / r.feature_tiles);
  const int64_t segment = share > 0 ? r.carries.open_segment[share - 1] : 0;
  if (segment == r.carries.open_segment[share]) return;

  int first_share = share;
  for (int found = tuning::workgroup_size; found == tuning::workgroup_size; first_share -= found) {
    const int earlier = first_share - 1 - int(threadIdx.x);
    found = platform::count_votes(earlier >= 0 && r.carries.open_segment[earlier] == segment);
  }

  const Worker worker(r.lane_bits);
  const int64_t feature = (block - share * r.feature_tiles) * worker.lanes + worker.lane;
  const bool has_feature = feature < r.feature_count;
  Candidate best;
  if (has_feature) {
    if (worker.is_last()) best = r.carries.head[share * r.feature_count + feature];
#pragma unroll 4
    for (int earlier = first_share + worker.index; earlier < share; earlier += worker.count) {
      best = better(best, r.carries.tail[earlier * r.feature_count + feature]);
    }
  }
  best = worker.scan(best, worker.index).own;
  if (has_feature && worker.is_last())
    r.write(segment, r.job.features.offsets(feature), best.position);
}

}  // namespace nan8::gpu_backend
