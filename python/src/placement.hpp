/// Where a call runs: its device, its stream and its threads.
#pragma once

#include <optional>

#include "python/src/dlpack.hpp"
#include "python/src/errors.hpp"

namespace nan8::python {

/// A call runs on its first array's device. It uses the current stream of that array's library if
/// DLPack names one. Otherwise it uses the default stream, and waits for it before it returns.
class Placement {
 public:
  /// Fills in `context`.
  explicit Placement(nan8_context& context) : context_(context) {}
  Placement(const Placement&) = delete;
  ~Placement();

  /// The first array decides the place, and a later one from elsewhere is refused. `api` is that of
  /// the array's library, or null.
  void admit(const char* name, Device device, const ExchangeApi* api);

  /// The stream, as `__dlpack__` takes it.
  nb::object dlpack_stream() const;

  /// Waits for the GPU if the arrays' library wouldn't. It needs no GIL.
  void finish() const;

 private:
  nan8_context& context_;
  const char* first_name_ = nullptr;
  Device device_;
  std::optional<int> callers_device_;
  bool must_wait_ = false;
};

}  // namespace nan8::python
