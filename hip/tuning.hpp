/// The kernels' tuned numbers. They follow AMD's advice and the machine code, not AMD timings.
#pragma once

#include <cstdint>

namespace nan8::gpu_backend::tuning {

/// Four waves of 64, or eight of 32.
inline constexpr int block_size_log2 = 8;
inline constexpr int block_size = 1 << block_size_log2;

/// The widest access that a lane can make.
inline constexpr int pack_bytes = 16;

/// With this much per lane, two blocks keep the advised 32 KB of loads in flight per compute unit.
inline constexpr int bytes_in_flight = 64;

/// Far below the limit of 2^32 threads, and still gigabytes of work per launch.
inline constexpr int64_t max_blocks = 1 << 18;

/// Packs across a tile that has a transposed input: one cache line of each other operand, which
/// leaves the rest of the wave side by side along the transposed one.
inline constexpr int transposed_packs = 8;

/// A block that quantizes holds this many elements in registers: a row of 16384, or 128 by 128.
inline constexpr int panel_bits = 14;

/// Its scales take 8 KB of shared memory, which leaves room for eight blocks.
inline constexpr int panel_scale_bits = 11;

/// Where there is a choice, its rows are 64 packs long, and at least 32 lanes lie side by side.
inline constexpr int panel_row_bits = 6;
inline constexpr int panel_lane_bits = 5;

/// The most blocks that share a reduction: 304 compute units can hold them all at once.
inline constexpr int64_t max_shares = 2048;

/// The least of a line that a block takes: one pack a lane, so that one row fills the GPU.
inline constexpr int64_t line_tile_bytes = int64_t{block_size} * pack_bytes;

/// The most features that a block takes: one to four cache lines of each row.
inline constexpr int features_per_block = 128;

/// The fewest steps of the path that pay for a worker's search and carry.
inline constexpr int64_t steps_per_worker = 16;

/// A carry for one feature is written and read once, so it has to stand for this many elements.
inline constexpr int64_t items_per_carry = 64;

/// The most features that a block gathers carries for. The other lanes split up the shares.
inline constexpr int features_per_gather = 16;

}  // namespace nan8::gpu_backend::tuning
