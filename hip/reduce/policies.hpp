/// Chooses each kernel's policy, from shapes and addresses alone.
#pragma once

#include <algorithm>

#include "hip/reduce/features.hpp"
#include "hip/reduce/ragged.hpp"
#include "hip/reduce/rows.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend {

/// How many heads, and as many tails, the workspace holds.
inline int64_t carry_capacity(int64_t items) {
  return std::clamp(items / tuning::items_per_carry, tuning::fewest_carries, tuning::most_carries);
}

inline int64_t steps_of(const ReduceJob& job) {
  return job.segments.positions + job.segments.count;
}

/// As workspace_size counts them.
inline int64_t items_of(const ReduceJob& job) {
  return (job.segments.is_ragged() ? steps_of(job) : job.segments.positions) * job.features.size();
}

/// More shares than this would not fit in the workspace.
inline int64_t most_shares(const ReduceJob& job) {
  return std::max<int64_t>(carry_capacity(items_of(job)) / job.features.size(), 1);
}

template <class Bits>
RowPolicy plan_rows(const ReduceJob& job, bool is_dense) {
  constexpr int n = pack_size<Bits>;
  const Segments& rows = job.segments;
  auto address_bits = reinterpret_cast<uintptr_t>(job.x) / sizeof(Bits);
  for (int i = 0; i < job.results.rank; ++i)
    address_bits |= job.results.axis[i].stride[ReduceJob::in_x];
  // Aligning a row's packs takes one more, which only a long row can spare.
  const bool aligns = is_dense && address_bits % n != 0 && rows.length >= tuning::widest_wave * n;
  const int64_t packs = divide_up(rows.length + (aligns ? n - 1 : 0), n);

  // A row that fits a wave needs no barrier, so more lanes cost less: it keeps one pack to a lane
  // until there are twice as many.
  const int64_t lanes = tuning::lanes_to_fill * (packs <= tuning::widest_wave ? 2 : 1);
  const int64_t per_lane =
      std::clamp<int64_t>(packs * rows.count / lanes, 1, packs_in_flight<Bits>);
  const int lane_bits = std::min(bits_for(divide_up(packs, per_lane)), tuning::workgroup_size_log2);
  const int64_t rounds = divide_up(packs, int64_t{1} << lane_bits);
  int64_t chunks = 1;
  if (packs > tuning::uncut_packs) {
    chunks = std::max({std::min(tuning::row_workgroups / rows.count, divide_up(rounds, per_lane)),
                       divide_up(2 * packs * n, tuning::longest_chunk), chunks});
  }
  const int64_t packs_per_lane = divide_up(rounds, std::min(chunks, max_grid_height));
  return {lane_bits, int32_t(packs_per_lane), aligns ? n - 1 : 0,
          int32_t(divide_up(rounds, packs_per_lane))};
}

template <class Bits>
RaggedPolicy plan_ragged(const ReduceJob& job) {
  constexpr int n = pack_size<Bits>;
  const int64_t steps = steps_of(job);
  const int64_t wanted =
      std::min(divide_up(steps, tuning::ragged_shares), int64_t{tuning::longest_chunk / 2});
  const int run_bits = std::min(bits_for(std::max<int64_t>(wanted / tuning::widest_wave, n)),
                                bits_for(Window<Bits, int64_t>::most_packs * n));
  // A share begins up to a pack into its first window, and shouldn't need a window for the rest.
  const int64_t share_steps = round_up(wanted + n, int64_t{tuning::widest_wave} << run_bits) - n;
  return {run_bits, int32_t(share_steps), bits_for(job.segments.count),
          int32_t(divide_up(steps, share_steps))};
}

template <class Bits>
WideOperands find_wide_operands(const ReduceJob& job) {
  const Axis& across = job.features.axis[0];
  if (across.extent < 4) return {};
  auto address_bits = reinterpret_cast<uintptr_t>(job.x) / sizeof(Bits) | across.extent;
  for (int i = 0; i < job.line.rank; ++i) address_bits |= job.line.axis[i].stride[ReduceJob::in_x];
  for (int i = 1; i < job.features.rank; ++i)
    address_bits |= job.features.axis[i].stride[ReduceJob::in_x];
  return {across.stride[ReduceJob::in_x] == 1 &&
              allows_wide_access(address_bits * sizeof(Bits), 4 * sizeof(Bits)),
          (job.values == nullptr || across.stride[ReduceJob::in_values] == 1) &&
              (job.indices == nullptr || across.stride[ReduceJob::in_indices] == 1)};
}

template <class Bits>
FeaturePolicy plan_features(const ReduceJob& job) {
  const int64_t steps = steps_of(job);
  const int64_t extent = job.features.axis[0].extent;
  const int64_t quads = job.features.size() / extent * divide_up(extent, 4);

  int lane_bits = bits_for(std::min<int64_t>(quads, tuning::lanes_across_features));
  // Narrower groups leave fewer lanes idle where the quads are just above a power of two.
  while (lane_bits > 3 && round_up(quads, 1 << lane_bits) > quads + quads / 4) --lane_bits;
  // Where rows are few, lanes go to features instead, so that every group has a batch of rows.
  const auto groups = [&] { return int64_t{tuning::workgroup_size} >> lane_bits; };
  while (groups() > 1 && quads > 1 << lane_bits &&
         steps <= groups() / 2 * Quad<Bits, int64_t>::batch)
    ++lane_bits;
  const int64_t tiles = divide_up(quads, int64_t{1} << lane_bits);

  const auto part_for = [&](int64_t workgroups) {
    const int64_t shares = std::clamp<int64_t>(workgroups / tiles, 1, most_shares(job));
    return divide_up(steps, shares * groups());
  };
  int64_t part = std::max({part_for(tuning::feature_workgroups),
                           std::min(part_for(tuning::compute_units), tuning::part_steps),
                           int64_t{Quad<Bits, int64_t>::batch}});
  // Heads has room for a share's tail only with groups of the usual size.
  if (1 << lane_bits > tuning::lanes_across_features) part = divide_up(steps, groups());
  part = std::min(part, tuning::longest_chunk / 2 / groups());
  return {.lane_bits = lane_bits,
          .part_steps = Divisor(part),
          .segment_bits = bits_for(job.segments.count),
          .wide = find_wide_operands<Bits>(job),
          .quads = quads,
          .tiles = tiles,
          .shares = divide_up(steps, part * groups())};
}

}  // namespace nan8::gpu_backend
