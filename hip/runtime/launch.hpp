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

/// A workgroup's threads, and the size of what `shared_memory` gives them.
struct Workgroup {
  int threads;
  size_t shared_bytes;

  // NOLINTNEXTLINE(google-explicit-constructor)
  Workgroup(int threads, size_t shared_bytes = 0) : threads(threads), shared_bytes(shared_bytes) {}
};

template <class T>
__device__ inline T* shared_memory() {
  HIP_DYNAMIC_SHARED(uint64_t, memory)
  return reinterpret_cast<T*>(memory);
}

/// One launch, for a caller that knows its grid to have fewer than 2^32 threads.
template <class... Parameters>
void launch_grid(const nan8_context& context, void (*kernel)(Parameters...), dim3 workgroups,
                 Workgroup workgroup, std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  check_launch(allow_shared_memory(reinterpret_cast<const void*>(kernel), workgroup.shared_bytes));
  // Unlike <<<>>>, this returns its own status, so another caller's error is never seen.
  check_launch(hipLaunchKernel(reinterpret_cast<const void*>(kernel), workgroups,
                               dim3(workgroup.threads), pointers, workgroup.shared_bytes,
                               static_cast<hipStream_t>(context.stream)));
}

/// Calls `f(first, count)` for as many of `items` at a time as one launch can take.
template <class F>
void for_each_launch(int64_t items, int64_t items_per_workgroup, F f) {
  const int64_t most = tuning::max_workgroups * items_per_workgroup;
  for (int64_t first = 0; first < items; first += most) f(first, std::min(items - first, most));
}

/// Runs any number of workgroups, in as many launches as that takes. A workgroup's number is
/// `first_workgroup + blockIdx.x`.
template <class Arguments>
void launch(const nan8_context& context, void (*kernel)(Arguments, int64_t first_workgroup),
            int64_t workgroups, const Arguments& arguments, int threads = tuning::workgroup_size) {
  for_each_launch(workgroups, 1, [&](int64_t first, int64_t count) {
    launch_grid(context, kernel, dim3(uint32_t(count)), threads, arguments, first);
  });
}

}  // namespace nan8::gpu_backend
