/// The package's functions, for one array library. Each takes the caller's `out` first, and then
/// the arguments of the PyTorch operator of its name.
#pragma once

#include <nanobind/nanobind.h>

namespace nan8::python {

struct Functions {
  /// `empty(like, nan8_dtype, shape, strides)`, or None for NumPy. Without the last two, the result
  /// has the shape of `like`, and may have its order.
  nanobind::object empty;
};

void define_functions(nanobind::class_<Functions>& functions);

}  // namespace nan8::python
