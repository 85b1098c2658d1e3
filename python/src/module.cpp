/// The compiled module. It is built twice: as nan8._cpu, and as nan8._gpu.
#include <stdexcept>

#include "python/src/dtypes.hpp"
#include "python/src/numpy_arrays.hpp"
#include "python/src/operations.hpp"

namespace nan8::python {
namespace {

/// Gives an object that has each operation as an attribute. These are plain built-in functions in a
/// module, since that is what the interpreter looks up and calls the fastest.
nb::object functions_with(nb::handle self) {
  nb::object functions = checked(PyModule_New("nan8.functions"));
  for (Operation& operation : operations()) {
    nb::setattr(functions, operation.method.ml_name,
                checked(PyCFunction_New(&operation.method, self.ptr())));
  }
  return functions;
}

void define_all(nb::module_& module) {
  numpy::import();
  module.def(
      "functions",
      [](nb::handle empty, nb::handle give, nb::handle mark_written) {
        return functions_with(nb::make_tuple(empty, give, mark_written));
      },
      nb::arg("empty") = nb::none(), nb::arg("give") = nb::none(),
      nb::arg("mark_written") = nb::none());
  module.attr("dry_run") = functions_with(nb::none());

  const nb::dict signatures;
  for (const Operation& operation : operations())
    signatures[operation.method.ml_name] = operation.signature();
  module.attr("signatures") = signatures;

  module.def("to_numpy", numpy::from_dlpack);
  module.def("limit_threads", [](int32_t limit) { thread_limit = limit; });
  module.attr("dtypes") = nb::tuple(dtype_names());
  module.attr("unknown_extent") = int{NAN8_UNKNOWN_EXTENT};
  module.attr("version") = NAN8_VERSION;
  module.attr("gpu_backend") = NAN8_GPU_BACKEND;
  module.attr("gpu_runtime") = NAN8_GPU_RUNTIME;
}

}  // namespace

void raise_in_python() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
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
