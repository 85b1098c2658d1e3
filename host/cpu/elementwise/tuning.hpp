/// The tuned numbers of element-wise calls.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

/// Threads are given whole tiles. Each needs several, or their work would be uneven.
inline constexpr int64_t tile_bytes = bytes_per_thread / 2;

/// A tile with a transposed operand reads and writes short pieces of many rows. It needs pieces
/// this long for memory to keep up, and a staging buffer that still fits the second-level cache.
inline constexpr int64_t transposed_piece_bytes = 512;
inline constexpr int64_t transposed_stage_bytes = 256 << 10;

/// Rows so short that much of their last vector would be wasted. They are joined end to end in a
/// staging buffer.
constexpr bool is_short_row(int64_t length) {
  return length < 64 || (length < 200 && length % 32 != 0);
}

/// Joining also pays for longer rows, up to this size, if all that has to be staged is a broadcast
/// row. That is copied once, and then serves every tile.
inline constexpr int64_t short_broadcast_row_bytes = 1024;

/// A stochastic cast takes a row in chunks of this many elements, whose noise and rounded values
/// stay in the first-level cache. It is a whole number of the generator's batches on every target.
inline constexpr int64_t stochastic_chunk = 768;

}  // namespace nan8::cpu_backend::tuning
