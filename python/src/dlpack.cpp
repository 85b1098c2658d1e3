#include "python/src/dlpack.hpp"

#include "python/src/errors.hpp"

namespace nan8::python {
namespace {

struct ManagedTensorVersioned {
  uint32_t major_version;
  uint32_t minor_version;
  void* manager;
  void* deleter;
  uint64_t flags;
  DLTensor tensor;
};

constexpr uint64_t read_only_flag = 1;

nb::object request_capsule(nb::handle array, nb::handle stream) {
  const nb::object request = array.attr("__dlpack__");
  const nb::object version = nb::make_tuple(1, 1);
  try {
    return sleeping_at_exit(
        [&] { return request(nb::arg("stream") = stream, nb::arg("max_version") = version); });
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    // The protocol says to ask again like this, since older producers have no max_version.
    return sleeping_at_exit([&] { return request(nb::arg("stream") = stream); });
  }
}

}  // namespace

nan8_tensor view_of(const char* name, nb::handle array, const DLTensor& tensor) {
  check_rank(name, tensor.ndim);
  const nan8_tensor view = nan8_from_dlpack(&tensor);
  if (view.dtype != 0) return view;
  refuse(PyExc_TypeError, "%s is %S, which nan8 doesn't support", name,
         nb::getattr(array, "dtype", array.type()).ptr());
}

// The capsule stays unconsumed, so its own destructor frees the tensor.
Export::Export(nb::handle array, nb::handle stream) : capsule(request_capsule(array, stream)) {
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  const void* managed =
      PyCapsule_GetPointer(capsule.ptr(), is_versioned ? "dltensor_versioned" : "dltensor");
  if (managed == nullptr) throw nb::python_error();
  const auto* versioned = static_cast<const ManagedTensorVersioned*>(managed);
  tensor = is_versioned ? &versioned->tensor : static_cast<const DLTensor*>(managed);
  // A capsule from before DLPack 1 has no flags, and may come from an immutable array.
  is_read_only = !is_versioned || (versioned->flags & read_only_flag) != 0;
}

const ExchangeApi* ExchangeApi::of(nb::handle array) {
  static const nb::handle name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const nb::object capsule = nb::getattr(array.type(), name, nb::none());
  if (capsule.is_none()) return nullptr;
  const auto* api =
      static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (api == nullptr) throw nb::python_error();
  while (api != nullptr && api->major_version != 1) api = api->older;
  return api != nullptr && api->lend != nullptr ? api : nullptr;
}

}  // namespace nan8::python
