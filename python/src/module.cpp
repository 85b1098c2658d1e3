/// This is built once for the CPU, and once for the GPU.
#include "python/src/arguments.hpp"
#include "python/src/call.hpp"
#include "python/src/functions.hpp"

namespace nan8::python {
namespace {

void define_all(nb::module_& module) {
  import_numpy();
  import_readers();
  nb::set_leak_warnings(false);  // a library's Functions and its allocator refer to each other
  nb::class_<Functions> functions(module, "Functions");
  define_functions(functions.def(nb::init<nb::object>(), nb::arg("empty").none()));

  module.def("to_numpy", to_numpy);
  module.def("limit_threads", [](int32_t limit) { thread_limit = limit; });
  module.attr("version") = NAN8_VERSION;
  module.attr("gpu_backend") = NAN8_GPU_BACKEND;
  module.attr("gpu_runtime") = NAN8_GPU_RUNTIME;
}

}  // namespace
}  // namespace nan8::python

#ifdef NAN8_HAS_GPU
NB_MODULE(_gpu, module) { nan8::python::define_all(module); }
#else
NB_MODULE(_cpu, module) { nan8::python::define_all(module); }
#endif
