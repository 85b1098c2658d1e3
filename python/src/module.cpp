/// The compiled module. It is built twice: as nan8._cpu, and as nan8._gpu.
#include <vector>

#include "python/src/call.hpp"
#include "python/src/dtypes.hpp"
#include "python/src/jax/describe.hpp"
#include "python/src/numpy_arrays.hpp"
#include "python/src/outlines.hpp"
#include "python/src/shortcut.hpp"

namespace nan8::python {
namespace {

/// Takes the caller's `out`, and then the operation's parameters in order. `self` is a tuple of the
/// operation's position and its Hooks; for a dry run, of the position alone.
PyObject* enter(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  const auto item = [&](int i) { return PyTuple_GET_ITEM(self, i); };
  try {
    const Operation& operation = operations()[PyLong_AsSize_t(item(0))];
    const Py_ssize_t most = std::ssize(operation.parameters);
    const Py_ssize_t passed = count - 1;
    if (passed < 0 || passed > most || (passed < most && !operation.parameters[passed].has_default))
      refuse(PyExc_TypeError, "expected out and %zd more arguments", most);
    PyObject* given[Operation::most_parameters];
    for (Py_ssize_t i = 0; i < most; ++i) given[i] = i < passed ? arguments[1 + i] : nullptr;
    if (PyTuple_GET_SIZE(self) == 1) return dry_run(operation, given).release().ptr();
    const Hooks hooks{item(1), item(2), item(3), item(4)};
    return call(operation, hooks, arguments[0], given).release().ptr();
  } catch (const std::exception&) {
    raise_in_python();
    return nullptr;
  }
}

/// Gives an object that has each operation as an attribute. These are plain built-in functions in a
/// module, since that is what the interpreter looks up and calls the fastest.
template <class... Hook>
nb::object functions_with(Hook... hooks) {
  // Never freed, since a daemon thread may call one while the process exits.
  static auto& methods = *new std::vector<PyMethodDef>(operations().size());
  const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter));
  nb::object functions = checked(PyModule_New("nan8.functions"));
  for (size_t i = 0; i < methods.size(); ++i) {
    methods[i] = {operations()[i].name, function, METH_FASTCALL, nullptr};
    nb::setattr(functions, methods[i].ml_name,
                checked(PyCFunction_New(&methods[i], nb::make_tuple(i, hooks...).ptr())));
  }
  return functions;
}

void define_all(nb::module_& module) {
  numpy::import();
  formatted_type = nb::getattr(nb::module_::import_("nan8._types"), "Formatted").release();
  module.def("functions", functions_with<nb::handle, nb::handle, nb::handle, bool>,
             nb::arg("empty") = nb::none(), nb::arg("give") = nb::none(),
             nb::arg("stream") = nb::none(), nb::arg("stores_bits") = false);
  module.attr("dry_run") = functions_with();
  publish_signatures(module);
  publish_shortcut(module);

  module.def("to_numpy", numpy::from_dlpack);
  module.attr("dtypes") = nb::tuple(dtype_names());
  module.attr("unknown_extent") = int{NAN8_UNKNOWN_EXTENT};
  module.attr("version") = NAN8_VERSION;
  module.attr("gpu_backend") = NAN8_GPU_BACKEND;
  module.attr("gpu_runtime") = NAN8_GPU_RUNTIME;
  publish_for_xla(module);
}

}  // namespace

void raise_in_python() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const Error& error) {
    PyErr_SetString(error.status() == NAN8_BAD_VALUE  ? PyExc_ValueError
                    : error.status() == NAN8_BAD_TYPE ? PyExc_TypeError
                                                      : PyExc_RuntimeError,
                    error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace nan8::python

#ifdef NAN8_HAS_GPU
NB_MODULE(_gpu, module) { nan8::python::define_all(module); }
#else
NB_MODULE(_cpu, module) { nan8::python::define_all(module); }
#endif
