/// Python's exceptions.
#pragma once

#include "nan8/nan8.h"
#include "python/src/interpreter.hpp"

namespace nan8::python {

/// Raises `type` with a message in PyErr_Format's notation.
template <class... Arguments>
[[noreturn]] void refuse(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw nb::python_error();
}

/// Raises the library's latest failure in Python's words. `names` maps C's names for things to
/// the caller's, where they differ.
[[noreturn]] inline void raise_failure(nan8_status status, const nb::dict& names = nb::dict()) {
  const nb::str message(nan8_last_error());
  refuse(status == NAN8_BAD_VALUE  ? PyExc_ValueError
         : status == NAN8_BAD_TYPE ? PyExc_TypeError
                                   : PyExc_RuntimeError,
         "%S", invoke("nan8._messages", "in_pythons_words", message, names).ptr());
}

inline void check(nan8_status status) {
  if (status != NAN8_OK) raise_failure(status);
}

inline void check_rank(const char* name, Py_ssize_t rank) {
  if (rank > NAN8_MAX_RANK)
    refuse(PyExc_ValueError, "%s has rank %zd, but the limit is %d", name, rank, NAN8_MAX_RANK);
}

}  // namespace nan8::python
