/// The HIP runtime. Under nvcc, which runs these sources for verification, its names mean CUDA's.
#pragma once

#ifdef NAN8_CUDA

#include <cuda_runtime.h>

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipDeviceProp_t cudaDeviceProp
#define hipError_t cudaError_t
#define hipEvent_t cudaEvent_t
#define hipEventCreate cudaEventCreate
#define hipEventDestroy cudaEventDestroy
#define hipEventElapsedTime cudaEventElapsedTime
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipFree cudaFree
#define hipGetDevice cudaGetDevice
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipGraph_t cudaGraph_t
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphExec_t cudaGraphExec_t
#define hipGraphExecDestroy cudaGraphExecDestroy
#define hipGraphInstantiateWithFlags cudaGraphInstantiateWithFlags
#define hipGraphLaunch cudaGraphLaunch
#define hipLaunchKernel cudaLaunchKernel
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDefault cudaMemcpyDefault
#define hipMemset cudaMemset
#define hipMemsetAsync cudaMemsetAsync
#define hipSetDevice cudaSetDevice
#define hipStream_t cudaStream_t
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipStreamCaptureStatus cudaStreamCaptureStatus
#define hipStreamCaptureStatusNone cudaStreamCaptureStatusNone
#define hipStreamCreate cudaStreamCreate
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamIsCapturing cudaStreamIsCapturing
#define hipStreamSynchronize cudaStreamSynchronize
#define hipSuccess cudaSuccess

#else

#include <hip/hip_runtime_api.h>

#endif

#include <string>

namespace nan8::gpu_backend {

/// The GPU's name in CMAKE_HIP_ARCHITECTURES, or its CUDA twin.
inline std::string architecture_of(const hipDeviceProp_t& device) {
#ifdef NAN8_CUDA
  return std::to_string(device.major * 10 + device.minor);
#else
  const std::string name = device.gcnArchName;
  return name.substr(0, name.find(':'));
#endif
}

/// HIP launches on the stream's device. CUDA requires that to be the current one.
inline hipError_t device_of([[maybe_unused]] hipStream_t stream, int* device) {
#ifdef NAN8_CUDA
  return hipGetDevice(device);
#else
  return hipStreamGetDevice(stream, device);
#endif
}

/// HIP gives a workgroup up to 64 KiB of shared memory. CUDA has to be asked for more than 48 in
/// all.
inline hipError_t allow_shared_memory([[maybe_unused]] const void* kernel,
                                      [[maybe_unused]] size_t bytes) {
#ifdef NAN8_CUDA
  if (bytes > 44 << 10)
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10);
#endif
  return hipSuccess;
}

}  // namespace nan8::gpu_backend
