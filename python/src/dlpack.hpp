/// The parts of DLPack 1 that the modules use. Its header isn't packaged in a version this new.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

using DLTensor = nanobind::dlpack::dltensor;

#include "nan8/dlpack.h"

namespace nan8::python {

namespace nb = nanobind;

struct Device {
  enum Type : int32_t { cpu = 1, cuda = 2, rocm = 10 };

  int32_t type = cpu;
  int32_t number = 0;

  bool operator==(const Device&) const = default;
};

/// Refuses a type or a rank that nan8 lacks.
nan8_tensor view_of(const char* name, nb::handle array, const DLTensor& tensor);

/// Has `array` export itself, with its pending work ordered before `stream`. The tensor lives as
/// long as `capsule`.
struct Export {
  nb::object capsule;
  const DLTensor* tensor;
  bool is_read_only;

  Export(nb::handle array, nb::handle stream);
};

/// The table through which a library lends a tensor, and names its current stream, with no call to
/// Python.
struct ExchangeApi {
  uint32_t major_version;
  uint32_t minor_version;
  const ExchangeApi* older;
  void* owning_functions[3];
  int (*lend)(void* array, DLTensor* out);
  int (*current_stream)(int32_t device_type, int32_t device, void** out);

  /// Null if `array`'s type has none.
  static const ExchangeApi* of(nb::handle array);
};

}  // namespace nan8::python
