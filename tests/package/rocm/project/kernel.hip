// Needs HIP's headers, rocPRIM's and the device libraries.
#include <hip/hip_runtime.h>

#include <rocprim/rocprim_version.hpp>

__global__ void one_kernel(float* x) { x[threadIdx.x] = erff(ROCPRIM_VERSION_MAJOR); }
