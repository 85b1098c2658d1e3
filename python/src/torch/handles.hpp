/// Ownership and errors for PyTorch's C functions.
#pragma once

#include <memory>
#include <stdexcept>

#include "python/src/torch/stable_abi.hpp"

namespace nan8::pytorch {

/// Tells PyTorch which release's conventions the values on a stack follow.
inline constexpr uint64_t abi_version = uint64_t{2} << 56 | uint64_t{10} << 48;

inline void check(AOTITorchError error) {
  if (error != 0) throw std::runtime_error("a call from nan8 into PyTorch failed");
}

/// Calls a function that gives its result through its last parameter.
template <class Value, class Function, class... Arguments>
Value ask(Function function, Arguments... arguments) {
  Value value{};
  check(function(arguments..., &value));
  return value;
}

/// PyTorch's libraries of schemas and of kernels. Deleting one would remove what it registered.
inline TorchLibraryHandle new_schemas() {
  return ask<TorchLibraryHandle>(aoti_torch_library_init_fragment, "nan8_kernels", __FILE__,
                                 __LINE__);
}

inline TorchLibraryHandle new_kernels(const char* dispatch_key) {
  return ask<TorchLibraryHandle>(aoti_torch_library_init_impl, "nan8_kernels", dispatch_key,
                                 __FILE__, __LINE__);
}

template <auto Delete>
struct Deleter {
  void operator()(auto* handle) const { Delete(handle); }
};

using Tensor = std::unique_ptr<AtenTensorOpaque, Deleter<aoti_torch_delete_tensor_object>>;
using DeviceGuard = std::unique_ptr<DeviceGuardOpaque, Deleter<aoti_torch_delete_device_guard>>;
using List = std::unique_ptr<StableListOpaque, Deleter<torch_delete_list>>;
using String = std::unique_ptr<StringOpaque, Deleter<torch_delete_string>>;

}  // namespace nan8::pytorch
