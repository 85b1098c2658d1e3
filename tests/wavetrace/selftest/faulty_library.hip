/// A stand-in for libnan8.so with one operation, isnan of float32, and a fault on request.
/// test_failures.py checks that wavetrace finds each one.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <string_view>

#include "nan8/nan8.h"
#include "nan8/types.hpp"

namespace {

enum class Fault { none, wrong_result, missing_store, stray_load, stray_store };

Fault requested_fault() {
  const char* const setting = std::getenv("FAULT");
  const std::string_view name = setting ? setting : "";
  if (name == "wrong_result") return Fault::wrong_result;
  if (name == "missing_store") return Fault::missing_store;
  if (name == "stray_load") return Fault::stray_load;
  if (name == "stray_store") return Fault::stray_store;
  return Fault::none;
}

constexpr int workgroup_size = 1024;

/// Each result passes through LDS to another wave, so that the barrier matters. The grid and the
/// workgroup both have three axes.
__global__ __launch_bounds__(workgroup_size) void isnan_kernel(const float* x, bool* out, int size,
                                                               Fault fault) {
  __shared__ bool results[workgroup_size];
  const int thread = int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
  const int workgroup = int((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
  const int first = workgroup * workgroup_size;
  const int mirrored = workgroup_size - 1 - thread;
  if (first + mirrored < size + (fault == Fault::stray_load ? 1 : 0)) {
    results[mirrored] = __builtin_isnan(x[first + mirrored]) != 0;
  }
  __syncthreads();
  const int i = first + thread;
  const int end = size + (fault == Fault::stray_store) - (fault == Fault::missing_store);
  if (i < end) out[i] = results[thread] != (fault == Fault::wrong_result && i == 5000);
}

}  // namespace

/// Fails every check of kernel_checks.py: it uses scratch memory, it takes 80 registers without
/// holding data in them, and it has no conversion although its name promises one.
template <nan8::DType>
__global__ void cast_kernel(int* x) {
  volatile int array[64];
  array[x[0]] = 1;
  x[0] = array[x[1]];
#if defined(__gfx942__) || defined(__gfx950__)
  asm volatile("" ::: "v79");
#endif
}
template __global__ void cast_kernel<nan8::DType::float8_e4m3fn>(int*);

nan8_status nan8_isnan(const nan8_context*, const nan8_tensor* x, const nan8_tensor* out) {
  const int size = int(x->shape[0]);
  const dim3 grid(2, 3, size / (6 * workgroup_size) + 1);
  isnan_kernel<<<grid, dim3(32, 8, 4)>>>(static_cast<const float*>(x->data),
                                         static_cast<bool*>(out->data), size, requested_fault());
  return NAN8_OK;
}
