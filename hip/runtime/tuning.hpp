/// The kernels' tuned numbers. They follow AMD's advice and the machine code, not AMD timings.
#pragma once

#include <cstdint>

namespace nan8::gpu_backend::tuning {

/// Four waves of 64, or eight of 32.
inline constexpr int workgroup_size_log2 = 8;
inline constexpr int workgroup_size = 1 << workgroup_size_log2;

/// One wave of 64, or two of 32.
inline constexpr int smallest_workgroup = 64;

/// What HIP and CUDA allow.
inline constexpr int largest_workgroup = 1024;

/// The widest access that a lane can make.
inline constexpr int pack_bytes = 16;

inline constexpr int cache_line = 128;

/// With this much per lane, two workgroups keep the advised 32 KB of loads in flight per compute
/// unit.
inline constexpr int bytes_in_flight = 64;

/// Far below the limit of 2^32 threads, and still gigabytes of work per launch.
inline constexpr int64_t max_workgroups = 1 << 18;

/// The simulator is too slow for large arrays. Thresholds of size are scaled down for it by this
/// many bits, so that its tests land on both sides of each.
#ifdef NAN8_SIMULATOR
inline constexpr int size_reduction_log2 = 12;
#else
inline constexpr int size_reduction_log2 = 0;
#endif

}  // namespace nan8::gpu_backend::tuning
