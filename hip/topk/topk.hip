/// Chooses top-k's kernels from the shapes alone, and launches them.
#include <algorithm>
#include <cmath>

#include "hip/topk/long_rows.hpp"
#include "hip/topk/short_rows.hpp"
#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend {
namespace {

/// An entry has 31 bits for its column.
constexpr int64_t longest_row = (int64_t{1} << 31) - 1;

static_assert(tuning::largest_pool > most_winners);

/// The length to plan for. Any row may turn out longer or shorter, which costs only time.
int64_t usual_length(const TopKJob& job) { return job.length / std::max<int64_t>(job.segments, 1); }

template <class Bits>
void select_in_short_rows(const nan8_context& context, const TopKJob& job) {
  constexpr int at_once = Entries<Bits>::entries_at_once;
  const int64_t quads = divide_up(usual_length(job), 4);
  const int lane_bits =
      bits_for(std::max(std::clamp<int64_t>(quads, at_once, tuning::widest_group), job.k));
  // Segments vary, so their batches have room for more than the usual length.
  const int64_t wanted = divide_up(quads * (job.segments > 0 ? 2 : 1), 1 << lane_bits);
  constexpr int most = Batch<Bits, 4>::most_packs;
  const int packs = wanted <= 2 ? std::max(int(wanted), 1) : most;
  const auto kernel = packs == 1   ? topk_short_rows_kernel<Bits, 1>
                      : packs == 2 ? topk_short_rows_kernel<Bits, 2>
                                   : topk_short_rows_kernel<Bits, most>;
  // Only k lanes have elements that reach the floor, each with an earlier winner among them.
  const int64_t survivors = std::min(job.k * (4 * packs + 1), job.length);
  const ShortRowPolicy policy{
      .lane_bits = lane_bits,
      .most_survivors = int32_t(std::max(survivors + at_once, int64_t{1} << lane_bits))};

  const int groups = tuning::smallest_workgroup >> lane_bits;
  const Workgroup workgroup(tuning::smallest_workgroup, groups * policy.entries_per_group() *
                                                            sizeof(typename Entries<Bits>::Stored));
  const Selection<Bits> selection(job, 4);
  for_each_launch(job.rows.size(), groups, [&](int64_t first, int64_t count) {
    launch_grid(context, kernel, dim3(uint32_t(divide_up(count, groups))), workgroup, policy, first,
                first + count - 1, selection);
  });
}

/// Past the square root, the second kernel would read more than each workgroup of the first.
int64_t most_chunks(int64_t rows, int64_t length, int64_t k) {
  const int workgroups = k > tuning::large_k ? tuning::large_k_workgroups : tuning::topk_workgroups;
  return std::max<int64_t>(
      std::min(workgroups / rows, int64_t(std::sqrt(double(length) / double(k)))), 1);
}

/// For a workgroup that reads about `length` entries, and at most `longest`.
template <class Bits>
LongRowPolicy plan_pool(int64_t k, int64_t length, int64_t longest) {
  const int most_threads = k > tuning::large_k ? tuning::largest_workgroup : tuning::workgroup_size;
  // Sorting has work for a thread for every two winners.
  const int64_t useful =
      std::max(divide_up(length, tuning::batch_size<Bits>), std::min(k, length) / 2);
  const int64_t room =
      std::clamp<int64_t>(tuning::pool_room * k, tuning::smallest_pool, tuning::largest_pool);
  return {.threads =
              1 << bits_for(std::clamp<int64_t>(useful, tuning::smallest_workgroup, most_threads)),
          .capacity = int32_t(std::min(room, longest)),
          .chunks = 1,
          .rows_per_workgroup = 1,
          .carries = nullptr};
}

template <class Bits>
Workgroup workgroup_for(const LongRowPolicy& policy) {
  // Ranking pads its entries, and may find the pool full if that is small.
  const int padding = policy.capacity < tuning::smallest_pool ? Entries<Bits>::entries_at_once : 0;
  return {policy.threads, (policy.capacity + padding) * sizeof(typename Entries<Bits>::Stored)};
}

template <class Bits>
void launch_long_rows(const nan8_context& context, const Selection<Bits>& selection,
                      const LongRowPolicy& policy) {
  for_each_launch(
      selection.job.rows.size(), policy.rows_per_workgroup, [&](int64_t first, int64_t count) {
        const dim3 grid(uint32_t(divide_up(count, policy.rows_per_workgroup)), policy.chunks);
        launch_grid(context, topk_long_rows_kernel<Bits>, grid, workgroup_for<Bits>(policy), policy,
                    first, selection);
      });
}

/// Takes the segments that select_in_short_rows has left. Most workgroups find none.
template <class Bits>
void select_in_long_segments(const nan8_context& context, const TopKJob& job) {
  LongRowPolicy policy = plan_pool<Bits>(job.k, job.length, job.length);
  policy.rows_per_workgroup = tuning::widest_group;
  launch_long_rows(context, Selection<Bits>(job, pack_size<Bits>), policy);
}

template <class Bits>
void select_in_long_rows(const nan8_context& context, const TopKJob& job) {
  const int64_t rows = job.rows.size();
  const int64_t length = usual_length(job);
  LongRowPolicy policy = plan_pool<Bits>(job.k, length, job.length);
  const int64_t tiles = divide_up(length, int64_t{policy.threads} * tuning::batch_size<Bits>);
  if (tiles >= tuning::fewest_tiles_to_cut) {
    policy.chunks = int32_t(divide_up(tiles, divide_up(tiles, most_chunks(rows, length, job.k))));
    policy.carries = context.workspace;
  }

  const Selection<Bits> selection(job, pack_size<Bits>);
  launch_long_rows(context, selection, policy);
  if (policy.chunks == 1) return;

  LongRowPolicy second = plan_pool<Bits>(job.k, policy.chunks * job.k, policy.chunks * job.k);
  second.chunks = policy.chunks;
  second.carries = policy.carries;
  launch_grid(context, topk_carries_kernel<Bits>, dim3(uint32_t(rows)), workgroup_for<Bits>(second),
              second, selection);
}

}  // namespace

size_t topk_workspace_size(int64_t rows, int64_t length, int64_t k) {
  const int64_t chunks = rows > 0 && k > 0 ? most_chunks(rows, length, k) : 1;
  return chunks > 1 ? rows * chunks * k * sizeof(Entries<uint64_t>::Stored) : 0;
}

void run(const nan8_context& context, const TopKJob& job) {
  if (job.length > longest_row) {
    refuse(NAN8_BAD_VALUE, "x's axis has ", job.length,
           " elements, but top-k on a GPU takes up to ", longest_row);
  }
  with_width(job.order.format.bytes(), [&]<class Bits>(Bits) {
    if (job.k > tuning::widest_group || usual_length(job) > tuning::longest_short_row)
      return select_in_long_rows<Bits>(context, job);
    select_in_short_rows<Bits>(context, job);
    if (job.length > tuning::longest_short_segment) select_in_long_segments<Bits>(context, job);
  });
}

}  // namespace nan8::gpu_backend
