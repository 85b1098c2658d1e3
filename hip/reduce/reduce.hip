/// Chooses a reduction's kernel, and launches it.
#include <algorithm>

#include "hip/reduce/carries.hpp"
#include "hip/reduce/policies.hpp"
#include "hip/runtime/launch.hpp"
#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend {
namespace {

using enum ReduceJob::Operand;

/// Up to this many items, shares that are short enough for 32-bit positions need no more carries
/// than the workspace holds. Only a view that repeats its elements can be larger.
constexpr int64_t most_items = int64_t{1} << 45;
static_assert(most_items / (tuning::longest_chunk / 4) < tuning::most_carries);

/// Whether 32 bits hold every step and every offset in bytes, with room for a look past the end.
bool fits_32_bits(const ReduceJob& job) {
  constexpr int64_t most_bytes = int64_t{1} << 32;
  if (job.results.rank > 1 || job.features.rank > 1 || steps_of(job) > 1 << 29) return false;
  const auto fits = [&](int operand, const Axis& down, int bytes) {
    const Axis& across = job.features.axis[0];
    // A lane works out the offsets of a whole batch of rows, even past the last.
    const int64_t reach =
        (down.extent + Quad<uint8_t, int32_t>::batch) * down.stride[operand] + across.extent;
    return down.stride[operand] >= 0 && reach < std::min(most_bytes / bytes, most_bytes / 2);
  };
  const Segments& segments = job.segments;
  const int bytes = job.order.format.bytes();
  const Axis offsets{segments.count, {segments.offset_stride}};
  const Axis rows{segments.positions, {job.gathered.stride}};
  return fits(0, rows, 8) && fits(in_x, job.line.axis[0], bytes) &&
         job.x_limit < most_bytes / 2 / bytes && fits(in_x, job.results.axis[0], bytes) &&
         fits(in_values, job.results.axis[0], bytes) && fits(in_indices, job.results.axis[0], 8) &&
         fits(0, offsets, 8);
}

Carries lay_out_carries(const nan8_context& context, int64_t shares, int64_t features) {
  if (shares == 1) return {};
  auto* heads = static_cast<Candidate*>(context.workspace);
  const int64_t count = shares * features;
  return {reinterpret_cast<int64_t*>(heads + 2 * count), heads, heads + count};
}

/// `count` is the number of rows or shares.
template <bool HasFeatures, class Bits, class Index>
void gather_carries(const nan8_context& context, const Reduction<Bits, Index>& r, int64_t count,
                    const Cuts& cuts) {
  const dim3 grid(uint32_t(count),
                  uint32_t(divide_up(r.feature_count, tuning::features_per_gather)));
  launch_grid(context, gather_carries_kernel<Bits, Index, HasFeatures>, grid,
              HasFeatures ? tuning::workgroup_size : tuning::widest_wave, cuts, r);
}

template <class Bits, class Index, class Reader>
void launch_rows(const nan8_context& context, const ReduceJob& job, const RowPolicy& policy) {
  // The second kernel reads a row's last chunk from `heads` and the others from `tails`.
  auto* chunks = static_cast<Candidate*>(context.workspace);
  const Reduction<Bits, Index> r(job, {nullptr, chunks, chunks});
  const int64_t rows = job.segments.count;
  const int64_t per_workgroup = tuning::workgroup_size >> policy.lane_bits;
  for_each_launch(rows, per_workgroup, [&](int64_t first, int64_t count) {
    const dim3 grid(uint32_t(divide_up(count, per_workgroup)), policy.chunks);
    launch_grid(context, reduce_rows_kernel<Bits, Index, Reader>, grid, tuning::workgroup_size,
                policy, Index(first), r);
  });
  if (policy.chunks > 1) gather_carries<false>(context, r, rows, {policy.chunks, 0, 0});
}

template <class Bits>
void reduce_rows(const nan8_context& context, const ReduceJob& job) {
  const Segments& rows = job.segments;
  const Axis& run = job.line.axis[0];
  const bool is_dense =
      run.stride[in_x] == 1 && run.extent % rows.length == 0 && rows.length >= pack_size<Bits>;
  const RowPolicy policy = plan_rows<Bits>(job, is_dense);
  // A group that takes less than a cache line at a time needs the cache to keep the rest.
  const bool is_read_once = rows.positions >= tuning::non_temporal_row_bytes / int{sizeof(Bits)} &&
                            tuning::pack_bytes << policy.lane_bits >= tuning::cache_line;
  if (!is_dense) {
    launch_rows<Bits, int64_t, StridedRowReader<Bits>>(context, job, policy);
  } else if (fits_32_bits(job) && !is_read_once) {
    launch_rows<Bits, int32_t, DenseRowReader<Bits, int32_t, Access::cached>>(context, job, policy);
  } else {
    launch_rows<Bits, int64_t, DenseRowReader<Bits, int64_t, Access::non_temporal>>(context, job,
                                                                                    policy);
  }
}

template <class Bits, class Index>
void launch_ragged(const nan8_context& context, const ReduceJob& job) {
  const RaggedPolicy policy = plan_ragged<Bits>(job);
  const Reduction<Bits, Index> r(job, lay_out_carries(context, policy.shares, 1));
  launch_grid(context, reduce_ragged_kernel<Bits, Index>, dim3(policy.shares), tuning::widest_wave,
              policy, r);
  if (policy.shares > 1)
    gather_carries<false>(context, r, policy.shares, {0, policy.shares, policy.share_steps});
}

template <class Bits>
void reduce_ragged(const nan8_context& context, const ReduceJob& job) {
  const Offsets& results = job.results.axis[0].stride;
  if (fits_32_bits(job) && job.line.axis[0].stride[in_x] == 1 && !job.gathered.rows &&
      results[in_values] <= 1 && results[in_indices] <= 1) {
    return launch_ragged<Bits, int32_t>(context, job);
  }
  launch_ragged<Bits, int64_t>(context, job);
}

template <class Bits, class Index>
void launch_features(const nan8_context& context, const ReduceJob& job,
                     const FeaturePolicy& policy) {
  const Reduction<Bits, Index> r(job, lay_out_carries(context, policy.shares, job.features.size()));
  launch(context, reduce_features_kernel<Bits, Index>, policy.shares * policy.tiles, {policy, r});
  if (policy.shares == 1) return;
  gather_carries<true>(context, r, policy.shares,
                       {0, int32_t(policy.shares), policy.share_steps()});
}

template <class Bits>
void reduce_features(const nan8_context& context, const ReduceJob& job) {
  const FeaturePolicy policy = plan_features<Bits>(job);
  if (fits_32_bits(job) && job.line.rank <= 1 && policy.wide.x && policy.wide.results)
    return launch_features<Bits, int32_t>(context, job, policy);
  launch_features<Bits, int64_t>(context, job, policy);
}

}  // namespace

size_t workspace_size(int64_t items) {
  return carry_capacity(items) * (2 * sizeof(Candidate) + sizeof(int64_t));
}

void run(const nan8_context& context, const ReduceJob& job) {
  if (items_of(job) > most_items) {
    refuse(NAN8_BAD_VALUE, "x and the results have more than 2^", bits_for(most_items),
           " elements, the most that a reduction on a GPU takes");
  }
  with_width(job.order.format.bytes(), [&]<class Bits>(Bits) {
    if (job.features.rank > 0) return reduce_features<Bits>(context, job);
    if (job.segments.is_ragged()) return reduce_ragged<Bits>(context, job);
    reduce_rows<Bits>(context, job);
  });
}

}  // namespace nan8::gpu_backend
