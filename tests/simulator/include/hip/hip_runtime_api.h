/// The simulator's stand-in for the part of HIP's host API that nan8 and its tests use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>

enum hipError_t : uint16_t {
  hipSuccess = 0,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidDevice = 101,
  hipErrorStreamCaptureUnsupported = 900,
  hipErrorUnknown = 999,
};
enum hipMemcpyKind : uint8_t { hipMemcpyDefault };
enum hipStreamCaptureMode : uint8_t { hipStreamCaptureModeThreadLocal };
enum hipStreamCaptureStatus : uint8_t { hipStreamCaptureStatusNone, hipStreamCaptureStatusActive };

struct dim3 {
  uint32_t x, y, z;
  constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

struct hipDeviceProp_t {
  const char* name;
  const char* gcnArchName;
};

namespace simulator {

struct Stream;
struct Graph;

hipError_t enqueue(dim3 grid, dim3 workgroup, size_t shared_bytes, Stream* stream,
                   std::function<void()> lane);

template <class... Parameters>
hipError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 workgroup, void** arguments,
                  size_t shared_bytes, Stream* stream) {
  const std::tuple<Parameters...> copies{*static_cast<Parameters*>(*arguments++)...};
  return enqueue(grid, workgroup, shared_bytes, stream,
                 [kernel, copies] { std::apply(kernel, copies); });
}

template <class, class Kernel>
Kernel without_reinterpret_cast(Kernel kernel) {
  return kernel;
}

}  // namespace simulator

// HIP looks a kernel's parameters up by its address. The simulator needs its type instead, so it
// pastes a prefix onto the `reinterpret_cast<const void*>(kernel)` that every caller has to write.
#define hipLaunchKernel(kernel, ...) ::simulator::launch(::simulator::without_##kernel, __VA_ARGS__)

using hipStream_t = simulator::Stream*;
using hipGraph_t = simulator::Graph*;
using hipGraphExec_t = simulator::Graph*;

// Exported as the real runtime's are, for tests in Python.
#pragma GCC visibility push(default)
extern "C" {

const char* hipGetErrorString(hipError_t error);
hipError_t hipGetLastError();
hipError_t hipGetDevice(int* device);
hipError_t hipSetDevice(int device);
hipError_t hipGetDeviceCount(int* count);
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);

hipError_t hipMalloc(void** memory, size_t size);
hipError_t hipFree(void* memory);
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind kind);
hipError_t hipMemset(void* to, int byte, size_t size);
hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream);
hipError_t hipMemsetAsync(void* to, int byte, size_t size, hipStream_t stream);

hipError_t hipStreamCreate(hipStream_t* stream);
hipError_t hipStreamDestroy(hipStream_t stream);
hipError_t hipStreamGetDevice(hipStream_t stream, int* device);
hipError_t hipStreamSynchronize(hipStream_t stream);

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        uint64_t flags);
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream);
hipError_t hipGraphExecDestroy(hipGraphExec_t executable);
hipError_t hipGraphDestroy(hipGraph_t graph);
}
#pragma GCC visibility pop

// rocPRIM's headers mention the rest. Nothing that nan8 uses calls them, so none is defined.
using hipDevice_t = int;
enum hipDeviceAttribute_t : uint8_t {
  hipDeviceAttributeCooperativeLaunch,
  hipDeviceAttributeMultiprocessorCount
};
hipError_t hipDeviceGetAttribute(int*, hipDeviceAttribute_t, int);
hipError_t hipMemcpyWithStream(void*, const void*, size_t, hipMemcpyKind, hipStream_t);
