/// Calls into Python, and gives up its lock, in ways that are safe while the interpreter exits.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include "python/src/operations/operation.hpp"

namespace nan8::python {

namespace nb = nanobind;
using namespace binding;

/// Runs `body`, which may have to wait for the GIL. Once the interpreter is exiting, Python before
/// 3.14 ends a daemon thread that does so by unwinding its stack. Our destructors would then touch
/// Python's objects without the lock, so the thread sleeps instead until the process is gone.
template <class Body>
decltype(auto) sleeping_at_exit(const Body& body) {
  try {
    return body();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

template <class... Arguments>
nb::object invoke(nb::handle function, const Arguments&... arguments) {
  return sleeping_at_exit([&] { return function(arguments...); });
}

/// Calls a function of the package, by its module and name. This is for rare paths.
template <class... Arguments>
nb::object invoke(const char* module, const char* function, const Arguments&... arguments) {
  return invoke(nb::getattr(nb::module_::import_(module), function), arguments...);
}

/// Lets other Python threads run during its life.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    sleeping_at_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

/// Takes over the result of a function of Python's C API, which is null after an exception.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline nb::object as_tuple(Shape shape) {
  nb::object tuple = checked(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t i = 0; i < std::ssize(shape); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, checked(PyLong_FromLongLong(shape[i])).release().ptr());
  return tuple;
}

}  // namespace nan8::python
