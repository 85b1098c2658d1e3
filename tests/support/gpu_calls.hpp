/// The GPU runtime's objects, with owners. A failed call throws.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>
#include <type_traits>

#include "hip/runtime/api.hpp"

namespace nan8::testing {

inline void require(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorString(status));
}

inline std::shared_ptr<std::byte> allocate_on_gpu(size_t size) {
  void* memory = nullptr;
  require(hipMalloc(&memory, size));
  return {static_cast<std::byte*>(memory), hipFree};
}

using Stream = std::shared_ptr<std::remove_pointer_t<hipStream_t>>;

inline Stream make_stream() {
  hipStream_t stream = nullptr;
  require(hipStreamCreate(&stream));
  return {stream, hipStreamDestroy};
}

/// What `calls` queues on the stream.
class Graph {
 public:
  template <class Calls>
  Graph(hipStream_t stream, const Calls& calls) : stream_(stream) {
    require(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    std::exception_ptr failure;
    try {
      calls();
    } catch (...) {
      failure = std::current_exception();
    }
    hipGraph_t graph = nullptr;
    require(hipStreamEndCapture(stream, &graph));
    graph_.reset(graph, hipGraphDestroy);
    if (failure) std::rethrow_exception(failure);
    hipGraphExec_t executable = nullptr;
    require(hipGraphInstantiateWithFlags(&executable, graph, 0));
    executable_.reset(executable, hipGraphExecDestroy);
  }

  void launch() const { require(hipGraphLaunch(executable_.get(), stream_)); }

  void launch_and_wait() const {
    launch();
    require(hipStreamSynchronize(stream_));
  }

 private:
  hipStream_t stream_;
  std::shared_ptr<std::remove_pointer_t<hipGraph_t>> graph_;
  std::shared_ptr<std::remove_pointer_t<hipGraphExec_t>> executable_;
};

}  // namespace nan8::testing
