/// Python's adapter: it runs an operation on NumPy's arrays and on DLPack producers.
#pragma once

#include "python/src/operand.hpp"

namespace nan8::python {

/// The Python functions through which an array library takes part in a call. Most may be None.
struct Hooks {
  /// `empty(like, nan8_dtype, shape)` allocates beside the array `like`. Without a shape, the
  /// result has the shape of `like` and may have its order. None means NumPy.
  nb::handle empty = Py_None;
  /// `give(array)` is returned in place of each new result.
  nb::handle give = Py_None;
  /// `stream(array)` gives the current stream as an integer, for a library that keeps all its work
  /// on that stream and has no exchange API to name it with.
  nb::handle stream = Py_None;
  /// True if the library holds fp8 as uint8 and bfloat16 as uint16, so that `out` may be those.
  nb::handle stores_bits = Py_False;
};

/// Gives the result, or a tuple of them. `given` has an object for each parameter, or null for one
/// that takes its default. `out` is the caller's array, a tuple of them, or None.
nb::object call(const Operation& operation, const Hooks& hooks, nb::handle out,
                PyObject* const* given);

}  // namespace nan8::python
