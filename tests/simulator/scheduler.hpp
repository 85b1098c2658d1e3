/// Runs a grid on the host: one fiber per lane, parked at barriers and cross-lane operations.
///
/// Workgroups, waves and lanes run in shuffled order, and each wave runs as far as it can before
/// the next one starts. That is the schedule on which a missing barrier does the most harm.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "hip/hip_runtime_api.h"

// These belong to the lane that is running.
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator {

struct Target {
  const char* name;
  int wave_size;
};
extern const Target target;

void run_grid(dim3 grid, dim3 workgroup, size_t shared_bytes, const std::function<void()>& lane);

/// The shared memory that the launch asked for. It starts as garbage.
void* launch_shared_memory();

/// Waits for the workgroup, and returns how many lanes voted true.
int barrier(bool vote, int line);

/// What the lanes of a wave brought to a cross-lane operation. Absent ones have garbage.
struct Wave {
  std::array<int, 64> value;
  uint64_t active;
};

/// Waits for the wave.
const Wave& exchange(int value);

/// For whatever the hardware leaves unspecified.
uint32_t garbage();

}  // namespace simulator
