/// Where a call runs: its device, its stream and its threads.
#pragma once

#include <optional>

#include "python/src/dlpack.hpp"
#include "python/src/errors.hpp"

namespace nan8::python {

/// A call runs on its first array's device. It uses the current stream of that array's library if
/// DLPack or a hook names one. Otherwise it uses the default stream, and waits for it before it
/// returns.
class Placement {
 public:
  /// Fills in `context`. `stream_hook` is `Hooks::stream`.
  Placement(nan8_context& context, nb::handle stream_hook)
      : context_(context), stream_hook_(stream_hook) {}
  Placement(const Placement&) = delete;
  ~Placement();

  /// The first array decides the place, and a later one from elsewhere is refused. `api` is that of
  /// the array's library, or null.
  void admit(const char* name, nb::handle array, Device device, const ExchangeApi* api);

  /// The stream, as `__dlpack__` takes it.
  nb::object dlpack_stream() const;

  /// Waits for the GPU if the arrays' library wouldn't. It needs no GIL.
  void finish() const;

 private:
  nan8_context& context_;
  nb::handle stream_hook_;
  const char* first_name_ = nullptr;
  Device device_;
  std::optional<int> callers_device_;
  bool must_wait_ = false;
};

}  // namespace nan8::python
