/// Where a call runs: its device, its stream and its threads.
#pragma once

#include <atomic>
#include <optional>

#include "python/src/gpu.hpp"

namespace nan8::python {

/// 0 means OpenMP's setting.
inline std::atomic<int32_t> thread_limit = 0;

/// A call runs on its first array's device. It uses the current stream of that array's library if
/// DLPack names one. Otherwise it uses the default stream, and waits for it before it returns.
class Placement {
 public:
  Placement() = default;
  Placement(const Placement&) = delete;
  ~Placement();

  /// The first array decides the place, and a later one from elsewhere is refused. `api` is that of
  /// the array's library, or null.
  void admit(const char* name, Device device, const ExchangeApi* api);

  /// The stream, as `__dlpack__` takes it.
  nb::object dlpack_stream() const;

  /// Waits for the GPU if the arrays' library wouldn't. It needs no GIL.
  void finish() const;

  nan8_context context{.size = sizeof(context),
                       .backend = is_gpu_module ? NAN8_BACKEND_GPU : NAN8_BACKEND_CPU,
                       .threads = thread_limit.load(std::memory_order_relaxed),
                       .isa = NAN8_ISA_BEST,
                       .stream = nullptr,
                       .workspace = nullptr,
                       .workspace_size = 0};

 private:
  const char* first_name_ = nullptr;
  Device device_;
  std::optional<int> callers_device_;
  bool must_wait_ = false;
};

}  // namespace nan8::python
