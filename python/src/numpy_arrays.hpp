/// NumPy's arrays, through its C API: the buffer protocol and DLPack both refuse ml_dtypes.
#pragma once

#include <array>

#include "python/src/dlpack.hpp"
#include "python/src/shapes.hpp"

namespace nan8::python {

void import_numpy();

bool is_numpy(nb::handle array);

/// An array, or an aligned copy in this machine's byte order.
class NumpyView {
 public:
  NumpyView(const char* name, nb::handle array, bool is_output);
  NumpyView(const NumpyView&) = delete;
  ~NumpyView();

  const nan8_tensor& tensor() const { return tensor_; }

  /// Writes an output's copy back.
  void commit() const;

 private:
  nb::object array_;
  std::array<int64_t, NAN8_MAX_RANK> strides_;
  nan8_tensor tensor_;
};

/// With no `shape`, it has that of `like`, and its order.
nb::object numpy_empty(nb::handle like, const Shape* shape, nan8_dtype dtype);

nb::object scalar_if_0d(nb::handle array);

nb::object share_with_numpy(const nan8_tensor& view, nb::handle owner, bool is_writable);

/// Shares the memory of any DLPack producer on the host.
nb::object to_numpy(nb::handle array);

}  // namespace nan8::python
