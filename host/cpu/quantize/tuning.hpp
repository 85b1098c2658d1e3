/// The tuned numbers of quantization.
#pragma once

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend::tuning {

/// A byte takes about this many times as long to quantize as to cast, so another thread pays off
/// for a call that is smaller by as much.
inline constexpr int64_t cost_of_scaling = 4;

/// Quantization reads a tile twice, so it should stay in the first-level cache. A block of up to
/// the larger size is still taken whole, from the second.
inline constexpr int64_t tile_elements = 16 << 10;
inline constexpr int64_t most_tile_elements = 128 << 10;

/// A tile's rows are at least this long, for memory to keep up.
inline constexpr int64_t tile_columns = 256;

/// With this many rows, a tile fills the vectors of a transposition, and pays for reading a scale
/// for each of its columns.
inline constexpr int64_t tile_rows = 64;

}  // namespace nan8::cpu_backend::tuning
