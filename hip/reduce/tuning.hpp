/// The tuned numbers of reductions.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// A workspace has a head and a tail for every so many elements of the call, within these limits.
/// The most stay under 9 MiB.
inline constexpr int64_t items_per_carry = 32;
inline constexpr int64_t fewest_carries = 64;
inline constexpr int64_t most_carries = 7 << 15;

/// The most features that a workgroup gathers carries for. A hub's are spread over several.
inline constexpr int features_per_gather = 32;

/// Positions within a chunk or a share have 32 bits, with room for a look past its end.
inline constexpr int longest_chunk = 1 << 30;

/// Where a segment has more carries than a wave has lanes, each lane loads this many at once.
inline constexpr int carries_in_flight = 8;

// Rows of one length.

/// Two waves for each of an MI355X's SIMDs. A lane gets a second pack only beyond that many lanes.
inline constexpr int64_t lanes_to_fill = 1 << 17 >> size_reduction_log2 / 2;

/// Long rows are cut until there are this many workgroups, which 256 compute units hold at once.
inline constexpr int64_t row_workgroups = 2048;

/// A row of up to this many packs stays whole, since a second launch would take longer.
inline constexpr int64_t uncut_packs = 8 * workgroup_size;

/// A smaller input is probably in the cache already, and may well be read again.
inline constexpr int64_t non_temporal_row_bytes = 64 << 20 >> size_reduction_log2 / 2;

// Ragged segments.

inline constexpr int widest_wave = 64;

/// Each takes a wave. That is six for each of an MI355X's SIMDs, to cover each other's waits.
inline constexpr int64_t ragged_shares = 6144;

/// The most segments that end in a window. Their ends take 1 KB of shared memory. With that many,
/// writing results is most of the work.
inline constexpr int segments_per_window = 512;

// Segments with features.

/// The lanes of a group, unless rows are too few for several groups: 256 bytes of bfloat16.
inline constexpr int lanes_across_features = 32;

/// Four waves for each SIMD. More would only make parts shorter, and each has a search to pay for.
inline constexpr int64_t feature_workgroups = 1024;

/// Parts are at least this long, unless that leaves compute units without a workgroup.
inline constexpr int64_t part_steps = 32;
inline constexpr int64_t compute_units = 256;

}  // namespace nan8::gpu_backend::tuning
