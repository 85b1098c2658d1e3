/// The tuned numbers of reductions.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

/// Segments up to this length get a lane each, and longer ones whole vectors.
inline constexpr int64_t short_segment = 32;

/// The same for rows of one length. They need no masks, so a lane each pays off for longer, and
/// the more so the more lanes a vector has.
constexpr int64_t short_equal_row(int64_t bytes) { return bytes <= 2 ? 112 : bytes == 4 ? 64 : 32; }

/// A batch uses the lanes only if at least this many in a hundred of its segments are that short.
inline constexpr int64_t short_percent = 70;

/// The most segments in a batch, and the fewest that are worth making one of.
inline constexpr int64_t segment_batch = 256;
inline constexpr int64_t fewest_for_a_batch = 4;

/// Up to this many vectors, one pass that tracks positions beats two that don't.
inline constexpr int64_t one_pass_vectors = 20;

/// Between these lengths, comparing values as they are finds a position sooner than either.
inline constexpr int64_t fewest_vectors_by_value = 8;
inline constexpr int64_t most_vectors_by_value = 512;

/// Aligning that search's loads may cost it four more vectors.
inline constexpr int64_t fewest_vectors_to_align = 32;

/// The chunks of a search in two passes. The second pass reads one of them again.
inline constexpr int64_t search_chunk_bytes = 4096;

/// When threads divide the work, a segment counts as this many elements. With features, it counts
/// as two rows and this many bytes of them.
inline constexpr int64_t elements_per_segment_end = 32;
inline constexpr int64_t row_bytes_per_segment_end = 384;

/// From this length on, a search takes longer than its start.
inline constexpr int64_t long_run = 128;

/// About how much of a strided input is copied at a time.
inline constexpr int64_t reduce_stage_bytes = 8 << 10;

/// The most features in a tile. Their winners have to stay in the first-level cache.
inline constexpr int64_t feature_tile = 1024;

/// Narrow rows are joined into rows of this many bytes, in segments that fill this many of them.
inline constexpr int64_t joined_row_bytes = 512;
inline constexpr int64_t fewest_joined_rows = 16;

/// The fewest rows in a pass over a tile. Each pass loads and stores all the tile's winners.
inline constexpr int64_t rows_per_pass = 8;

/// A pass over gathered rows takes about this many bytes of them, and prefetches as many.
inline constexpr int64_t gathered_pass_bytes = 8 << 10;
inline constexpr int64_t most_gathered_rows = 32;

/// Their addresses are worked out for this many passes at a time, the last two of them twice.
inline constexpr int64_t passes_per_window = 16;

}  // namespace nan8::cpu_backend::tuning
