#include "python/src/jax/describe.hpp"

#include "python/src/jax/handler.hpp"
#include "python/src/jax/words.hpp"
#include "python/src/operations/gpu.hpp"
#include "python/src/outlines.hpp"

namespace nan8::python {
namespace {

nb::tuple tuple_of(std::span<const int64_t> integers) {
  nb::list items;
  for (const int64_t integer : integers) items.append(integer);
  return nb::tuple(items);
}

struct Needs final : Adapter {
  nb::list results;
  size_t workspace_bytes = 0;

  nan8_tensor result(const Result& result) override {
    results.append(nb::make_tuple(result.dtype, tuple_of(result.shape)));
    return {};
  }

  void* workspace(size_t bytes) override {
    workspace_bytes = bytes;
    return nullptr;
  }
};

nb::tuple describe(const nb::str& name, const nb::tuple& given) {
  try {
    const Operation& operation = xla::operation_named(name.c_str());
    if (given.size() != operation.parameters.size())
      refuse(PyExc_TypeError, "expected %zu arguments", operation.parameters.size());
    const Outlined outlined(operation, PySequence_Fast_ITEMS(given.ptr()));
    Needs needs;
    if constexpr (has_gpu) needs.context.backend = NAN8_BACKEND_GPU;
    operation.dry_run(outlined.arguments, needs);

    std::vector<int64_t> words;
    for (size_t i = 0; i < given.size(); ++i) xla::append_words(outlined.arguments[i], words);
    return nb::make_tuple(needs.results, needs.workspace_bytes, tuple_of(words));
  } catch (const std::exception&) {
    raise_in_python();
    throw nb::python_error();
  }
}

}  // namespace

void publish_for_xla(nb::module_& module) {
  nb::module_ inner = module.def_submodule("xla");
  inner.def("describe", describe);
  inner.attr("queue") = nb::capsule(reinterpret_cast<void*>(xla::queue));
  inner.attr("queue_and_wait") = nb::capsule(reinterpret_cast<void*>(xla::queue_and_wait));
}

}  // namespace nan8::python
