/// The tuned numbers of element-wise calls.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

/// Threads share a call out in tiles, so each has to have several.
inline constexpr int64_t tile_bytes = bytes_per_thread / 2;

/// A tile with a transposed operand reads and writes short pieces of many rows. It needs pieces
/// this long for memory to keep up, and a stage that still fits the second-level cache.
inline constexpr int64_t transposed_piece_bytes = 512;
inline constexpr int64_t transposed_stage_bytes = 256 << 10;

/// Rows are joined in that buffer if much of their last vector would be wasted.
constexpr bool is_short_row(int64_t length) {
  return length < 64 || (length < 200 && length % 32 != 0);
}

/// A broadcast row is repeated in that buffer only once, which pays up to this length.
inline constexpr int64_t short_broadcast_row_bytes = 1024;

}  // namespace nan8::cpu_backend::tuning
