/// The tuned numbers of reductions.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// The most blocks that share a reduction: 304 compute units can hold them all at once.
inline constexpr int64_t max_shares = 2048;

/// The least of a line that a block takes: one pack a lane, so that one row fills the GPU.
inline constexpr int64_t line_tile_bytes = int64_t{workgroup_size} * pack_bytes;

/// The most features that a block takes: one to four cache lines of each row.
inline constexpr int features_per_block = 128;

/// The fewest steps of the path that pay for a worker's search and carry.
inline constexpr int64_t steps_per_worker = 16;

/// A carry for one feature is written and read once, so it has to stand for this many elements.
inline constexpr int64_t items_per_carry = 64;

/// The most features that a block gathers carries for. The other lanes split up the shares.
inline constexpr int features_per_gather = 16;

}  // namespace nan8::gpu_backend::tuning
