/// The tuned numbers of top-k.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

/// An estimate deals the elements into this many groups for each winner. With two, about 1.4 k
/// elements of a random window pass it. More groups cost more to choose among than they save.
inline constexpr int64_t groups_per_winner = 2;

/// It reads a window of this many elements for each winner, and no fewer than the second number.
inline constexpr int64_t window_per_winner = 64;
inline constexpr int64_t shortest_window = 8192;

/// How many elements it deals to a group at a time. Each comes from another place in memory.
inline constexpr int64_t rounds_per_pass = 8;

/// The candidates are cut back to k when there are this many for each winner.
inline constexpr int64_t candidates_per_winner = 4;

/// Comparing all pairs of keys has no branch to mispredict. It beats bisection up to this many
/// keys, and a radix sort up to this many vectors of them.
inline constexpr int64_t keys_cut_by_pairs = 48;
inline constexpr int64_t vectors_sorted_by_pairs = 24;

/// Strided rows are copied together if they start within this many bytes, and fit in the stage.
inline constexpr int64_t topk_neighbour_bytes = 256;
inline constexpr int64_t topk_stage_bytes = 512 << 10;

/// A winner costs about as much as reading this many bytes.
inline constexpr int64_t bytes_per_winner = 64;

/// Threads take rows in this many batches each, since bounds may give rows any mix of lengths.
inline constexpr int64_t batches_per_thread = 16;

/// All threads share a row that is more than this fraction of what each has to read.
inline constexpr int64_t shared_row_divisor = 4;

}  // namespace nan8::cpu_backend::tuning
