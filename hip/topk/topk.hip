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
  constexpr int at_once = ShortRowPolicy::entries_at_once;
  const int64_t quads = divide_up(usual_length(job), 4);
  const int lane_bits =
      bits_for(std::max(std::clamp<int64_t>(quads, at_once, tuning::widest_group), job.k));
  // Only k lanes have elements that reach the floor, and the earlier winners may reach it too.
  const int64_t survivors = std::min(job.k * (tuning::batch_size + 1), job.length);
  const ShortRowPolicy policy{lane_bits, int32_t(std::max(round_up(survivors, at_once) + at_once,
                                                          int64_t{1} << lane_bits))};

  const int groups = tuning::smallest_workgroup >> lane_bits;
  const Workgroup workgroup(tuning::smallest_workgroup, groups * policy.entries_per_group() *
                                                            sizeof(typename Entries<Bits>::Stored));
  const Selection<Bits> selection(job);
  for_each_launch(job.rows.size(), groups, [&](int64_t first, int64_t count) {
    launch_grid(context, topk_short_rows_kernel<Bits>, dim3(uint32_t(divide_up(count, groups))),
                workgroup, policy, first, first + count - 1, selection);
  });
}

/// Past the square root, the second kernel would read more than each workgroup of the first.
int64_t most_chunks(int64_t rows, int64_t length, int64_t k) {
  const int workgroups = k > tuning::large_k ? tuning::large_k_workgroups : tuning::topk_workgroups;
  return std::max<int64_t>(
      std::min(workgroups / rows, int64_t(std::sqrt(double(length) / double(k)))), 1);
}

/// For a workgroup that reads about `length` entries, and at most `longest`.
LongRowPolicy plan_pool(int64_t k, int64_t length, int64_t longest) {
  const int most_threads = k > tuning::large_k ? tuning::largest_workgroup : tuning::workgroup_size;
  // Sorting has work for a thread for every two winners.
  const int64_t useful = std::max(divide_up(length, tuning::batch_size), std::min(k, length) / 2);
  const int64_t room =
      std::clamp<int64_t>(tuning::pool_room * k, tuning::smallest_pool, tuning::largest_pool);
  return {.threads =
              1 << bits_for(std::clamp<int64_t>(useful, tuning::smallest_workgroup, most_threads)),
          .capacity = int32_t(std::min(room, longest)),
          .chunks = 1,
          .carries = nullptr};
}

template <class Bits>
Workgroup workgroup_for(const LongRowPolicy& policy) {
  return {policy.threads, policy.capacity * sizeof(typename Entries<Bits>::Stored)};
}

template <class Bits>
void select_in_long_rows(const nan8_context& context, const TopKJob& job) {
  const int64_t rows = job.rows.size();
  const int64_t length = usual_length(job);
  LongRowPolicy policy = plan_pool(job.k, length, job.length);
  const int64_t tiles = divide_up(length, int64_t{policy.threads} * tuning::batch_size);
  if (tiles >= tuning::fewest_tiles_to_cut) {
    policy.chunks = int32_t(divide_up(tiles, divide_up(tiles, most_chunks(rows, length, job.k))));
    policy.carries = context.workspace;
  }

  const Selection<Bits> selection(job);
  for_each_launch(rows, 1, [&](int64_t first, int64_t count) {
    launch_grid(context, topk_long_rows_kernel<Bits>, dim3(uint32_t(count), policy.chunks),
                workgroup_for<Bits>(policy), policy, first, selection);
  });
  if (policy.chunks == 1) return;

  LongRowPolicy second = plan_pool(job.k, policy.chunks * job.k, policy.chunks * job.k);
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
    if (job.k <= tuning::widest_group && usual_length(job) <= tuning::longest_short_row)
      return select_in_short_rows<Bits>(context, job);
    select_in_long_rows<Bits>(context, job);
  });
}

}  // namespace nan8::gpu_backend
