/// The tuned numbers of element-wise calls.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// Packs across a tile that has a transposed input: one cache line of each other operand, which
/// leaves the rest of the wave side by side along the transposed one.
inline constexpr int transposed_packs = 8;

}  // namespace nan8::gpu_backend::tuning
