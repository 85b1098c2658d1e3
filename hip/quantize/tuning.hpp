/// The tuned numbers of quantization. A name that ends in `_bits` is a logarithm to base 2.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// A lane holds up to four packs, so the largest workgroup holds a row of 32768.
inline constexpr int most_packs_bits = 2;

/// A call of up to this many elements lasts as long as one wave does, so each lane takes as few
/// packs as it can. In a larger one it takes four, which share the cost of finding their scale.
inline constexpr int64_t small_quantization = int64_t{1} << 21 >> size_reduction_log2;

/// Where there is a choice, a tile is at least 16 packs wide, and a block that has to be cut keeps
/// at least 64 across. To hold tall blocks, 8 will do, which is one cache line.
inline constexpr int narrowest_tile_bits = 3;
inline constexpr int narrow_tile_bits = 4;
inline constexpr int wide_tile_bits = 6;

/// A tile with a scale for each column keeps up to 1024 in shared memory, in 16 KB.
inline constexpr int column_table_bits = 10;

/// A tile that is transposed has 128 by 128 codes, so that each side is a cache line.
inline constexpr int transposed_side_bits = 7;

/// Codes of up to this many bytes stay in the 256 MB last-level cache, for the GEMM that follows.
inline constexpr int64_t cached_output_bytes = int64_t{64} << 20 >> size_reduction_log2;

/// Measuring large blocks takes about this many workgroups: enough to keep memory busy.
inline constexpr int64_t measuring_workgroups = 1024 >> size_reduction_log2 / 2;

/// A call writes up to this many zeros around scales in the 32x8 layout in its own launch. One with
/// more is long enough to afford a launch that clears the array first.
inline constexpr int64_t most_padding = int64_t{1} << 19 >> size_reduction_log2 / 2;

/// One launch has at most this many tiles, and this many rows and columns, which fit an int.
inline constexpr int64_t tiles_in_launch = int64_t{1} << 21 >> size_reduction_log2;
inline constexpr int64_t extent_of_launch = int64_t{1} << 29 >> size_reduction_log2;

}  // namespace nan8::gpu_backend::tuning
