/// Plans a reduction from its shapes alone, and launches it.
#include <algorithm>

#include "hip/reduce/carries.hpp"
#include "hip/reduce/features.hpp"
#include "hip/reduce/lines.hpp"
#include "hip/reduce/tuning.hpp"
#include "hip/runtime/launch.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

constexpr size_t open_segment_bytes = tuning::max_shares * sizeof(int64_t);

Carries lay_out(void* workspace, int64_t count) {
  auto* heads = reinterpret_cast<Candidate*>(static_cast<char*>(workspace) + open_segment_bytes);
  return {static_cast<int64_t*>(workspace), heads, heads + count};
}

/// How many heads, and as many tails, the workspace holds.
int64_t carry_capacity(int64_t items) {
  return std::clamp(items / tuning::items_per_carry, tuning::max_shares,
                    tuning::max_shares * tuning::features_per_block);
}

int lane_bits_for(int64_t count, int64_t most) { return bits_for(std::min(count, most)); }

template <class Bits>
bool has_wide_features(const ReduceJob& job) {
  auto bits = reinterpret_cast<uintptr_t>(job.x);
  for (int i = 0; i < job.line.rank; ++i)
    bits |= job.line.axis[i].stride[ReduceJob::in_x] * sizeof(Bits);
  for (int i = 1; i < job.features.rank; ++i)
    bits |= job.features.axis[i].stride[ReduceJob::in_x] * sizeof(Bits);
  return job.features.axis[0].stride[ReduceJob::in_x] == 1 &&
         allows_wide_access(bits, tuning::pack_bytes);
}

template <class Bits>
void plan_features(Reduction<Bits>& r, int64_t steps) {
  constexpr int n = pack_size<Bits>;
  const Segments& segments = r.job.segments;
  const int64_t extent = r.job.features.axis[0].extent;
  const int64_t packs = r.feature_count / extent * divide_up(extent, n);
  r.lane_bits = lane_bits_for(packs, tuning::features_per_block / n);
  // Where rows are few, more lanes go to features, so that every worker still has some.
  while (r.lane_bits < lane_bits_for(packs, tuning::workgroup_size) &&
         steps < (tuning::workgroup_size >> r.lane_bits) * tuning::steps_per_worker / 2) {
    ++r.lane_bits;
  }
  r.feature_tiles = divide_up(packs, int64_t{1} << r.lane_bits);
  r.is_wide = has_wide_features<Bits>(r.job);

  const int64_t workers = tuning::workgroup_size >> r.lane_bits;
  const int64_t items = (segments.is_ragged() ? steps : segments.positions) * r.feature_count;
  r.shares = std::max<int64_t>(
      std::min({steps / (workers * tuning::steps_per_worker), tuning::max_shares / r.feature_tiles,
                carry_capacity(items) / r.feature_count}),
      1);
}

template <class Bits>
void reduce(const nan8_context& context, const ReduceJob& job) {
  Reduction<Bits> r{job,
                    rules::Ordering<Bits>(job.order),
                    job.value_guard<Bits>(),
                    job.features.size(),
                    1,
                    {},
                    0,
                    1,
                    false};
  const int64_t steps = job.segments.positions + job.segments.count;
  const bool has_features = job.features.rank > 0;
  if (has_features) {
    plan_features(r, steps);
  } else {
    r.shares = std::clamp<int64_t>(steps / line_tile<Bits>, 1, tuning::max_shares);
  }
  if (r.shares > 1) r.carries = lay_out(context.workspace, r.shares * r.feature_count);
  launch(context, has_features ? reduce_features_kernel<Bits> : reduce_lines_kernel<Bits>,
         r.shares * r.feature_tiles, r);
  if (r.shares == 1) return;

  r.lane_bits = lane_bits_for(r.feature_count, tuning::features_per_gather);
  r.feature_tiles = divide_up(r.feature_count, int64_t{1} << r.lane_bits);
  launch(context, gather_carries_kernel<Bits>, r.shares * r.feature_tiles, r);
}

}  // namespace

size_t workspace_size(int64_t items) {
  return open_segment_bytes + 2 * carry_capacity(items) * sizeof(Candidate);
}

void run(const nan8_context& context, const ReduceJob& job) {
  with_width(job.order.format.bytes(), [&]<class Bits>(Bits) { reduce<Bits>(context, job); });
}

}  // namespace nan8::gpu_backend
