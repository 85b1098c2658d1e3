/// The CPU path's tuned numbers.
#pragma once

#include <cstdint>

namespace nan8::cpu_backend::tuning {

inline constexpr int64_t cache_line = 64;

/// Waking a thread takes a few microseconds. With half as much, the fastest loops lose by it.
inline constexpr int64_t bytes_per_thread = 512 << 10;

/// Quantization takes about this many times as long for a byte, so a thread pays that much sooner.
inline constexpr int64_t cost_of_scaling = 4;

/// Threads share a call out in tiles, so each has to have several.
inline constexpr int64_t tile_bytes = bytes_per_thread / 2;

/// A call that moves more than this won't find its output in the cache afterwards. It uses
/// non-temporal stores, which spare the read of each line that is about to be overwritten.
inline constexpr int64_t streaming_bytes = 24 << 20;

/// How far ahead of its loads a loop prefetches. Hardware prefetchers stop at page boundaries.
inline constexpr int64_t prefetch_bytes = 3072;

/// The same across short rows, where hardware prefetchers don't help at all.
inline constexpr int64_t prefetch_rows_bytes = 6144;

/// Strided operands pass through a buffer of this size, in the first-level cache.
inline constexpr int64_t stage_bytes = 32 << 10;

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

/// Quantization reads a panel twice, so it should stay in the first-level cache. A block of up to
/// the larger size is still taken whole, from the second.
inline constexpr int64_t panel_elements = 16 << 10;
inline constexpr int64_t most_panel_elements = 128 << 10;

/// A panel's rows are at least this long, for memory to keep up.
inline constexpr int64_t panel_columns = 256;

/// With this many rows, a panel fills the vectors of a transposition, and pays for reading a scale
/// for each of its columns.
inline constexpr int64_t panel_rows = 64;

/// Segments up to this length get a lane each, and longer ones whole vectors.
inline constexpr int64_t short_segment = 32;

/// The same for rows of one length, which need no masks; narrow lanes pay for longer.
constexpr int64_t short_equal_row(int64_t bytes) { return bytes <= 2 ? 112 : bytes == 4 ? 64 : 32; }

/// A batch uses the lanes only if at least this many in a hundred of its segments are that short.
inline constexpr int64_t short_percent = 70;

/// How many segments pass through each stage of the short-segment loop together.
inline constexpr int64_t segment_batch = 256;

/// Up to this many vectors, one pass that tracks positions beats two that don't.
inline constexpr int64_t one_pass_vectors = 20;

/// A longer segment is searched by maxima of such blocks, and only the best block for an index.
inline constexpr int64_t search_block_bytes = 4096;

/// Features that are reduced together. Their state has to stay in the first-level cache.
inline constexpr int64_t feature_block = 1024;

/// Few features are read as rows of this many bytes, in segments that have this many such rows.
inline constexpr int64_t joined_row_bytes = 512;
inline constexpr int64_t fewest_joined_rows = 16;

/// The fewest rows of features read between a load and a store of that state.
inline constexpr int64_t rows_per_pass = 8;

}  // namespace nan8::cpu_backend::tuning
