/// Launches. A kernel takes its arguments as one plain struct.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hip/runtime/platform.hpp"
#include "hip/runtime/tuning.hpp"
#include "nan8/nan8.h"

namespace nan8::gpu_backend {

/// Throws unless `status` is success.
void check_launch(hipError_t status);

/// The most workgroups along a grid's y or z, which is CUDA's limit.
inline constexpr int64_t max_grid_height = 65535;

/// One launch, for a caller that knows its grid to have fewer than 2^32 threads.
template <class... Parameters>
void launch_grid(const nan8_context& context, void (*kernel)(Parameters...), dim3 workgroups,
                 int threads, std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  // Unlike <<<>>>, this returns its own status, so another caller's error is never seen.
  check_launch(hipLaunchKernel(reinterpret_cast<const void*>(kernel), workgroups, dim3(threads),
                               pointers, 0, static_cast<hipStream_t>(context.stream)));
}

/// Runs any number of workgroups, in as many launches as that takes. A workgroup's number is
/// `first_workgroup + blockIdx.x`.
template <class Arguments>
void launch(const nan8_context& context, void (*kernel)(Arguments, int64_t first_workgroup),
            int64_t workgroups, const Arguments& arguments, int threads = tuning::workgroup_size) {
  for (int64_t first = 0; first < workgroups; first += tuning::max_workgroups) {
    const dim3 grid(uint32_t(std::min(workgroups - first, tuning::max_workgroups)));
    launch_grid(context, kernel, grid, threads, arguments, first);
  }
}

}  // namespace nan8::gpu_backend
