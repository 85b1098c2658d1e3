/// The CPU path's tuned numbers.
#pragma once

#include <cstdint>

namespace nan8::cpu_backend::tuning {

inline constexpr int64_t cache_line = 64;

/// The least work for a thread. Waking one takes a few microseconds, which the fastest loops would
/// not win back with half as much.
inline constexpr int64_t bytes_per_thread = 512 << 10;

/// A call that moves more than this won't find its output in the cache afterwards. It uses
/// non-temporal stores, which spare the read of each line that is about to be overwritten.
inline constexpr int64_t non_temporal_bytes = 24 << 20;

/// How far ahead of its loads a loop prefetches. Hardware prefetchers stop at page boundaries.
inline constexpr int64_t prefetch_bytes = 3072;

/// The same across short rows, where hardware prefetchers don't help at all.
inline constexpr int64_t prefetch_rows_bytes = 6144;

/// Strided operands pass through a buffer of this size, in the first-level cache.
inline constexpr int64_t stage_bytes = 32 << 10;

}  // namespace nan8::cpu_backend::tuning
