/// Python's exceptions.
#pragma once

#include "python/src/interpreter.hpp"

namespace nan8::python {

/// Raises `type` with a message in PyErr_Format's notation.
template <class... Arguments>
[[noreturn]] void refuse(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw nb::python_error();
}

/// Sets Python's exception from the C++ one that is being handled.
void raise_in_python() noexcept;

inline void check_rank(const char* name, Py_ssize_t rank) {
  if (rank > NAN8_MAX_RANK)
    refuse(PyExc_ValueError, "%s has rank %zd, but the limit is %d", name, rank, NAN8_MAX_RANK);
}

}  // namespace nan8::python
