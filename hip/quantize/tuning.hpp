/// The tuned numbers of quantization.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// A block that quantizes holds this many elements in registers: a row of 16384, or 128 by 128.
inline constexpr int tile_bits = 14;

/// Its scales take 8 KB of shared memory, which leaves room for eight blocks.
inline constexpr int tile_scale_bits = 11;

/// Where there is a choice, its rows are 64 packs long, and at least 32 lanes lie side by side.
inline constexpr int tile_row_bits = 6;
inline constexpr int tile_lane_bits = 5;

}  // namespace nan8::gpu_backend::tuning
