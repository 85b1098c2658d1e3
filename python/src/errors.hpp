/// Python's exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include <stdexcept>

#include "nan8/nan8.h"

namespace nan8::python {

namespace nb = nanobind;

/// Raises `type` with a message in PyErr_Format's notation.
template <class... Arguments>
[[noreturn]] void refuse(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw nb::python_error();
}

inline void check(nan8_status status) {
  if (status == NAN8_BAD_VALUE) throw nb::value_error(nan8_last_error());
  if (status == NAN8_BAD_TYPE) throw nb::type_error(nan8_last_error());
  if (status != NAN8_OK) throw std::runtime_error(nan8_last_error());
}

inline void check_rank(const char* name, int rank) {
  if (rank > NAN8_MAX_RANK)
    refuse(PyExc_ValueError, "%s has rank %d, but the limit is %d", name, rank, NAN8_MAX_RANK);
}

}  // namespace nan8::python
