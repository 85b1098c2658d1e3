/// The tuned numbers of reductions.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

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
inline constexpr int64_t search_chunk_bytes = 4096;

/// Features that are reduced together. Their state has to stay in the first-level cache.
inline constexpr int64_t feature_chunk = 1024;

/// Few features are read as rows of this many bytes, in segments that have this many such rows.
inline constexpr int64_t joined_row_bytes = 512;
inline constexpr int64_t fewest_joined_rows = 16;

/// The fewest rows of features read between a load and a store of that state.
inline constexpr int64_t rows_per_pass = 8;

}  // namespace nan8::cpu_backend::tuning
