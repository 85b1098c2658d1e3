/// The tuned numbers of top-k.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// The elements that a lane holds at one time.
template <class Bits>
inline constexpr int batch_size = sizeof(Bits) == 8 ? 8 : 16;

/// A group of lanes takes a whole row if it has a lane for each winner, and the row is this short.
/// A group fits in a wave of either size.
inline constexpr int widest_group = 32;
inline constexpr int longest_short_row = 1024;

/// Among short segments, one that is longer than this gets a workgroup after all.
inline constexpr int longest_short_segment = 2048;

/// A workgroup's pool has room for this many times k entries, within these limits. A larger pool
/// is thinned less often, but takes longer each time. The largest fills most of 64 KiB.
inline constexpr int pool_room = 8;
inline constexpr int smallest_pool = 1024;
inline constexpr int largest_pool = 5120;

/// Up to this many entries, it takes less time for each to count those above it than to sort them.
inline constexpr int most_entries_to_rank = 128;

/// Above this k, a workgroup has 1024 threads, and its pool leaves room for few others beside it.
inline constexpr int large_k = 256;

/// Rows are cut until there are this many workgroups: two, or one, for each compute unit.
inline constexpr int topk_workgroups = 512;
inline constexpr int large_k_workgroups = 256;

/// A row of fewer tiles stays whole, since a second launch would take longer.
inline constexpr int fewest_tiles_to_cut = size_reduction_log2 == 0 ? 4 : 2;

}  // namespace nan8::gpu_backend::tuning
