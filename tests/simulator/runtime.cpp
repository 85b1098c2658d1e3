/// HIP's host API. Kernels wait on their stream until it is synchronized, so that a missing wait
/// shows, and whatever HIP forbids during a graph capture fails here too.
#include <cstdlib>
#include <cstring>
#include <optional>
#include <vector>

#include "hip/hip_runtime_api.h"
#include "tests/simulator/scheduler.hpp"

namespace simulator {

struct Graph {
  std::vector<std::function<void()>> kernels;
};

struct Stream {
  Graph pending;
  std::optional<Graph> capture;
};

namespace {

thread_local hipError_t last_error = hipSuccess;
thread_local int captures = 0;
thread_local bool is_capture_spoilt = false;

hipError_t fail(hipError_t error) { return last_error = error; }

void submit(Stream* stream, const std::function<void()>& kernel) {
  if (stream == nullptr) return kernel();
  (stream->capture ? *stream->capture : stream->pending).kernels.push_back(kernel);
}

template <class Action>
hipError_t unless_capturing(Action action) {
  if (captures > 0) {
    is_capture_spoilt = true;
    return fail(hipErrorStreamCaptureUnsupported);
  }
  action();
  return hipSuccess;
}

}  // namespace

hipError_t enqueue(dim3 grid, dim3 workgroup, size_t shared_bytes, Stream* stream,
                   std::function<void()> lane) {
  if (is_capture_spoilt) return fail(hipErrorStreamCaptureUnsupported);
  const uint64_t threads = uint64_t{grid.x} * grid.y * grid.z * workgroup.x;
  const bool has_usable_shape =
      grid.y <= 65535 && grid.z <= 65535 && workgroup.y == 1 && workgroup.z == 1;
  if (!has_usable_shape || threads == 0 || threads >= uint64_t{1} << 32 || workgroup.x > 1024 ||
      shared_bytes > 64 << 10) {
    return fail(hipErrorInvalidConfiguration);
  }
  submit(stream, [=, lane = std::move(lane)] { run_grid(grid, workgroup, shared_bytes, lane); });
  return hipSuccess;
}

}  // namespace simulator

using namespace simulator;

const char* hipGetErrorString(hipError_t error) {
  switch (error) {
    case hipSuccess: return "no error";
    case hipErrorOutOfMemory: return "out of memory";
    case hipErrorInvalidConfiguration: return "invalid configuration argument";
    case hipErrorInvalidDevice: return "invalid device ordinal";
    case hipErrorStreamCaptureUnsupported: return "not permitted while a stream is capturing";
    default: return "unknown error";
  }
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }

hipError_t hipGetDevice(int* device) { return hipStreamGetDevice(nullptr, device); }

hipError_t hipSetDevice(int device) {
  return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice);
}

hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  const char* disguise = std::getenv("NAN8_SIMULATOR_REPORTS");
  *properties = {"simulator", disguise != nullptr ? disguise : target.name};
  return hipSuccess;
}

hipError_t hipMalloc(void** memory, size_t size) {
  if (size > size_t{1} << 36) return fail(hipErrorOutOfMemory);
  return unless_capturing([&] { *memory = ::operator new(size, std::align_val_t{256}); });
}

hipError_t hipFree(void* memory) {
  return unless_capturing([&] { ::operator delete(memory, std::align_val_t{256}); });
}

hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind) {
  return unless_capturing([&] { std::memcpy(to, from, size); });
}

hipError_t hipMemset(void* to, int byte, size_t size) {
  return unless_capturing([&] { std::memset(to, byte, size); });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind,
                          hipStream_t stream) {
  submit(stream, [=] { std::memcpy(to, from, size); });
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* to, int byte, size_t size, hipStream_t stream) {
  submit(stream, [=] { std::memset(to, byte, size); });
  return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  *stream = new Stream;
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}

hipError_t hipStreamGetDevice(hipStream_t, int* device) {
  *device = 0;
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return unless_capturing([&] {
    if (stream == nullptr) return;
    for (const auto& kernel : std::exchange(stream->pending.kernels, {})) kernel();
  });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  stream->capture.emplace();
  ++captures;
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  *status = stream != nullptr && stream->capture ? hipStreamCaptureStatusActive
                                                 : hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  *graph = new Graph(std::exchange(stream->capture, std::nullopt).value_or(Graph{}));
  --captures;
  is_capture_spoilt = false;
  return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, uint64_t) {
  *executable = new Graph(*graph);
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  for (const auto& kernel : executable->kernels) submit(stream, kernel);
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return hipGraphDestroy(executable); }

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return hipSuccess;
}
