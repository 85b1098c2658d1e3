/// Views and allocates PyTorch's tensors.
#pragma once

#include "python/src/operations/shape.hpp"
#include "python/src/torch/handles.hpp"

namespace nan8::pytorch {

struct Device {
  int32_t type = 0;
  int32_t index = 0;

  bool operator==(const Device&) const = default;
};

Device device_of(const Tensor& tensor);

/// Refuses a tensor that isn't on the device of the call's first one.
void check_device(const char* name, const Tensor& tensor, const char* first_name, Device device);

/// Views last as long as the tensor. An input that is unaligned, as those of a mapped safetensors
/// file can be, is replaced by a copy.
nan8_tensor view_to_read(const char* name, Tensor& tensor);
nan8_tensor view_to_write(const char* name, const Tensor& tensor);

/// The value of a 0-d tensor. If that is on a GPU, this waits.
nan8_scalar value_of(const char* name, const Tensor& tensor);

/// With `like`, the tensor has the strides that `torch.empty_like` would give it.
Tensor allocate(binding::Shape shape, nan8_dtype dtype, Device device,
                AtenTensorHandle like = nullptr);

}  // namespace nan8::pytorch
