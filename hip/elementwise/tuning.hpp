/// The tuned numbers of element-wise calls.
#pragma once

#include "hip/runtime/tuning.hpp"

namespace nan8::gpu_backend::tuning {

/// A call that moves this much gives each compute unit about one workgroup of the bulk kernel.
inline constexpr int64_t bulk_bytes = int64_t{8} << 20 >> size_reduction_log2;

/// A call that moves this much overflows the L2 caches of an MI300X or MI355X, so nothing is lost
/// by bypassing them. A smaller one leaves its result there for the next kernel.
inline constexpr int64_t non_temporal_bytes = int64_t{32} << 20 >> size_reduction_log2;

/// One launch takes at most this many elements, spread over at most this many bytes of each
/// operand. Then its indices and offsets fit 32 bits.
inline constexpr int64_t launch_extent = int64_t{1} << 30 >> size_reduction_log2;

/// A small call uses smaller workgroups, down to one wave, until it has this many of them.
inline constexpr int64_t workgroups_to_spread = 256;

/// The width in packs of a tile that has a transposed input. It is one cache line of the widest
/// type, and leaves the other lanes to cover whole cache lines of that input.
inline constexpr int transposed_packs = 8;

}  // namespace nan8::gpu_backend::tuning
