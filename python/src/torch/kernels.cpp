/// Loading this library registers each operation with PyTorch, as `nan8_kernels::<name>`. That
/// needs no Python. The CPU's library also defines the schemas, and the GPU's only adds kernels.
///
/// The overload `out` starts with an optional tensor for each result. It writes to those that are
/// given, and returns a list of the others.
#include <bit>
#include <utility>

#include "python/src/operations/gpu.hpp"
#include "python/src/torch/arguments.hpp"

namespace nan8::pytorch {
namespace {

using binding::Operation;

class TorchAdapter final : public binding::Adapter {
 public:
  /// `results` has the caller's tensor for each result, or null, and gets the new ones.
  TorchAdapter(const Operation& operation, const Arguments& arguments, Tensor* results)
      : operation_(operation), arguments_(arguments), results_(results) {
    if constexpr (binding::has_gpu) {
      const Device device = arguments.device();
      if (device.type != aoti_torch_device_type_cuda()) return;  // reading the others refuses it
      guard_.reset(ask<DeviceGuardHandle>(aoti_torch_create_device_guard, device.index));
      context.backend = NAN8_BACKEND_GPU;
      context.stream = ask<void*>(aoti_torch_get_current_cuda_stream, device.index);
    }
  }

  nan8_tensor result(const binding::Result& result) override {
    Tensor& tensor = results_[result.position];
    if (tensor) {
      check_device("out", tensor, operation_.parameters[0].name, arguments_.device());
    } else {
      tensor = allocate(result.shape, result.dtype, arguments_.device(),
                        result.like >= 0 ? arguments_.unless_row_major(result.like) : nullptr);
    }
    const nan8_tensor view = view_to_write("out", tensor);
    const bool fits = result.is_padded || std::ranges::equal(binding::shape_of(view), result.shape);
    if (view.dtype != result.dtype || !fits)
      throw Error(NAN8_BAD_VALUE, "out should have the result's dtype and shape");
    return view;
  }

  /// It may be freed while the GPU still uses it: PyTorch reuses it only later on the same stream.
  void* workspace(size_t bytes) override {
    const int64_t shape[] = {int64_t(bytes)};
    workspace_ = allocate(shape, NAN8_UINT8, arguments_.device());
    return view_to_write("the workspace", workspace_).data;
  }

 private:
  const Operation& operation_;
  const Arguments& arguments_;
  Tensor* results_;
  DeviceGuard guard_;
  Tensor workspace_;
};

/// The stable ABI can only raise RuntimeError. So a message starts with the type that it should
/// have, which the Python package then gives it.
void run(const Operation& operation, const StableIValue* stack, Tensor* results) try {
  Arguments arguments(operation, stack);
  TorchAdapter adapter(operation, arguments, results);
  operation.run(arguments.read(), adapter);
} catch (const Error& error) {
  const char* type = error.status() == NAN8_BAD_VALUE  ? "ValueError: "
                     : error.status() == NAN8_BAD_TYPE ? "TypeError: "
                                                       : "";
  throw std::runtime_error(type + std::string(error.what()));
}

void give_results(const Operation& operation, StableIValue* stack) {
  Tensor results[Operation::most_results];
  run(operation, stack, results);
  for (size_t k = 0; k < operation.results.size(); ++k)
    stack[k] = std::bit_cast<StableIValue>(results[k].release());
}

void write_results(const Operation& operation, StableIValue* stack) {
  const size_t count = operation.results.size();
  Tensor results[Operation::most_results];
  for (size_t k = 0; k < count; ++k) results[k] = take_optional_tensor(stack[k]);
  run(operation, stack + count, results);
  List fresh(ask<StableListHandle>(torch_new_list_reserve_size, count));
  for (size_t k = 0; k < count; ++k) {
    if (stack[k] == 0)
      check(torch_list_push_back(fresh.get(), std::bit_cast<StableIValue>(results[k].release())));
  }
  stack[0] = std::bit_cast<StableIValue>(fresh.release());
}

/// PyTorch passes a kernel no context, so each operation needs a function of its own.
template <auto Kernel>
auto kernel_for(size_t operation) {
  constexpr size_t most_operations = 64;
  return []<size_t... I>(std::index_sequence<I...>) {
    return std::array{+[](StableIValue* stack, uint64_t /*arguments*/, uint64_t /*results*/) {
      Kernel(binding::operations()[I], stack);
    }...};
  }(std::make_index_sequence<most_operations>())
             .at(operation);
}

void define(TorchLibraryHandle library, const Operation& operation) {
  std::string outs;
  std::string results;
  for (size_t k = 0; k < operation.results.size(); ++k) {
    outs += "Tensor(out" + std::to_string(k) + "!)? out" + std::to_string(k) + ", ";
    results += k == 0 ? "Tensor" : ", Tensor";
  }
  const std::string name = operation.name;
  const std::string parameters = schema_of_parameters(operation);
  check(aoti_torch_library_def(library,
                               (name + "(" + parameters + ") -> (" + results + ")").c_str()));
  check(aoti_torch_library_def(library,
                               (name + ".out(" + outs + parameters + ") -> Tensor[]").c_str()));
}

// PyTorch's libraries are never deleted, since that would remove the operators.
[[gnu::constructor]] void register_kernels() {
  constexpr const char* space = "nan8_kernels";
  const auto operations = binding::operations();
  if constexpr (!binding::has_gpu) {
    auto* schemas =
        ask<TorchLibraryHandle>(aoti_torch_library_init_fragment, space, __FILE__, __LINE__);
    for (const Operation& operation : operations) define(schemas, operation);
  }
  auto* kernels = ask<TorchLibraryHandle>(aoti_torch_library_init_impl, space,
                                          binding::has_gpu ? "CUDA" : "CPU", __FILE__, __LINE__);
  for (size_t i = 0; i < operations.size(); ++i) {
    const std::string name = operations[i].name;
    check(torch_library_impl(kernels, name.c_str(), kernel_for<give_results>(i), abi_version));
    check(torch_library_impl(kernels, (name + ".out").c_str(), kernel_for<write_results>(i),
                             abi_version));
  }
}

}  // namespace
}  // namespace nan8::pytorch
