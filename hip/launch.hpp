/// Launches. A kernel takes one plain struct, and the number of its first block.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hip/platform.hpp"
#include "hip/tuning.hpp"
#include "nan8/nan8.h"

namespace nan8::gpu_backend {

/// Throws unless `status` is success.
void check_launch(hipError_t status);

/// Runs `kernel` in `blocks` blocks, whose numbers are `first_block + blockIdx.x`.
template <class Arguments>
void launch(const nan8_context& context, void (*kernel)(Arguments, int64_t first_block),
            int64_t blocks, Arguments arguments) {
  for (int64_t first_block = 0; first_block < blocks; first_block += tuning::max_blocks) {
    void* pointers[] = {&arguments, &first_block};
    const dim3 grid(uint32_t(std::min(blocks - first_block, tuning::max_blocks)));
    // Unlike <<<>>>, this returns its own status, so another caller's error is never seen.
    check_launch(hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid,
                                 dim3(tuning::block_size), pointers, 0,
                                 static_cast<hipStream_t>(context.stream)));
  }
}

}  // namespace nan8::gpu_backend
