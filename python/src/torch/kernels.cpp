/// Loading this library registers each operation with PyTorch, as `nan8_kernels::<name>`. That
/// needs no Python. The CPU's library also defines the schemas, and the GPU's only adds kernels.
///
/// The overload `out` starts with an optional tensor for each result. It writes to those that are
/// given, and returns a list of the others. The overload `updating` is for calls with an
/// `amax_out`. The default one refuses that, so that compilers can treat it as a pure function.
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

bool may_update(const Operation& operation) {
  return operation.parameters.back().kind == binding::Kind::updated_array;
}

void give_results_purely(const Operation& operation, StableIValue* stack) {
  if (!may_update(operation) || stack[operation.parameters.size() - 1] == 0)
    return give_results(operation, stack);
  const Arguments released(operation, stack);
  throw std::runtime_error(std::string(operation.parameters.back().name) +
                           " needs the overload `updating`");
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

[[maybe_unused]] void define(TorchLibraryHandle library, const Operation& operation) {
  std::string outs;
  std::string results;
  for (size_t k = 0; k < operation.results.size(); ++k) {
    outs += "Tensor(out" + std::to_string(k) + "!)? out" + std::to_string(k) + ", ";
    results += k == 0 ? "Tensor" : ", Tensor";
  }
  const auto add = [&](const std::string& start, bool updates, const std::string& returns) {
    const std::string schema =
        operation.name + start + schema_of_parameters(operation, updates) + ") -> " + returns;
    check(aoti_torch_library_def(library, schema.c_str()));
  };
  add("(", false, "(" + results + ")");
  add(".out(" + outs, true, "Tensor[]");
  if (may_update(operation)) add(".updating(", true, "(" + results + ")");
}

[[gnu::constructor]] void register_kernels() {
  const auto operations = binding::operations();
  if constexpr (!binding::has_gpu) {
    auto* schemas = new_schemas();
    for (const Operation& operation : operations) define(schemas, operation);
  }
  auto* kernels = new_kernels(binding::has_gpu ? "CUDA" : "CPU");
  for (size_t i = 0; i < operations.size(); ++i) {
    const auto add = [&](const std::string& overload, auto kernel) {
      const std::string name = operations[i].name + overload;
      check(torch_library_impl(kernels, name.c_str(), kernel, abi_version));
    };
    add("", kernel_for<give_results_purely>(i));
    add(".out", kernel_for<write_results>(i));
    if (may_update(operations[i])) add(".updating", kernel_for<give_results>(i));
  }
}

}  // namespace
}  // namespace nan8::pytorch
