#include "python/src/torch/tensors.hpp"

#include <sys/mman.h>

#include <bit>
#include <string>

#include "nan8/rules/format.hpp"
#include "nan8/view.hpp"
#include "python/src/operations/gpu.hpp"

namespace nan8::pytorch {
namespace {

using binding::Shape;

/// PyTorch's number for each nan8_dtype, from 1.
const auto& torch_dtypes() {
  // PyTorch 2.10 has no function for these. They are ScalarType's values, which saved files fix.
  constexpr int32_t float8_e8m0fnu = 44;
  constexpr int32_t float4_e2m1fn_x2 = 45;
  static const std::array dtypes{aoti_torch_dtype_float64(),
                                 aoti_torch_dtype_float32(),
                                 aoti_torch_dtype_float16(),
                                 aoti_torch_dtype_bfloat16(),
                                 aoti_torch_dtype_float8_e4m3fn(),
                                 aoti_torch_dtype_float8_e5m2(),
                                 aoti_torch_dtype_float8_e4m3fnuz(),
                                 aoti_torch_dtype_float8_e5m2fnuz(),
                                 aoti_torch_dtype_int8(),
                                 aoti_torch_dtype_int16(),
                                 aoti_torch_dtype_int32(),
                                 aoti_torch_dtype_int64(),
                                 aoti_torch_dtype_uint8(),
                                 aoti_torch_dtype_uint16(),
                                 aoti_torch_dtype_uint32(),
                                 aoti_torch_dtype_uint64(),
                                 aoti_torch_dtype_bool(),
                                 float8_e8m0fnu,
                                 float4_e2m1fn_x2};
  return dtypes;
}

nan8_dtype dtype_of(const char* name, const Tensor& tensor) {
  const auto& dtypes = torch_dtypes();
  const auto found = std::ranges::find(dtypes, ask<int32_t>(aoti_torch_get_dtype, tensor.get()));
  if (found == dtypes.end())
    throw Error(NAN8_BAD_TYPE, std::string(name) + " has a dtype that nan8 doesn't support");
  return nan8_dtype(found - dtypes.begin() + 1);
}

int bytes_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).bytes(); }

nan8_tensor view(const char* name, const Tensor& tensor, const void* data) {
  const auto rank = ask<int64_t>(aoti_torch_get_dim, tensor.get());
  if (rank > NAN8_MAX_RANK) {
    throw Error(NAN8_BAD_VALUE, std::string(name) + " has rank " + std::to_string(rank) +
                                    ", but the limit is " + std::to_string(NAN8_MAX_RANK));
  }
  return {const_cast<void*>(data), dtype_of(name, tensor), int32_t(rank),
          ask<int64_t*>(aoti_torch_get_sizes, tensor.get()),
          ask<int64_t*>(aoti_torch_get_strides, tensor.get())};
}

std::string name_of(Device device) {
  if (device.type == aoti_torch_device_type_cpu()) return "the CPU";
  if (device.type == aoti_torch_device_type_cuda()) return "GPU " + std::to_string(device.index);
  return "another kind of device";
}

/// Fake kernels use `empty_like`, and compiled graphs rely on their strides. PyTorch 2.10 can't
/// pass every dtype on a stack, so this asks for bytes, and only their strides are kept.
AOTITorchError get_strides_like(AtenTensorHandle like, std::span<int64_t> strides) {
  StableIValue stack[6] = {
      std::bit_cast<StableIValue>(ask<AtenTensorHandle>(aoti_torch_new_tensor_handle, like)),
      std::bit_cast<StableIValue>(new StableIValue(aoti_torch_dtype_uint8()))};
  const AOTITorchError error = torch_call_dispatcher("aten::empty_like", "", stack, abi_version);
  if (error != 0) return error;
  const Tensor model(std::bit_cast<AtenTensorHandle>(stack[0]));
  std::copy_n(ask<int64_t*>(aoti_torch_get_strides, model.get()), strides.size(), strides.begin());
  return 0;
}

/// Without huge pages, faulting in a large new tensor takes longer than the call. NumPy asks for
/// them itself, but PyTorch doesn't.
void ask_for_huge_pages(const Tensor& tensor, uint64_t bytes) {
  constexpr uint64_t page = 2 << 20;
  if (binding::has_gpu || bytes < 2 * page) return;
  auto* data = static_cast<char*>(ask<void*>(torch_get_mutable_data_ptr, tensor.get()));
  const uint64_t skip = -reinterpret_cast<uintptr_t>(data) % page;
  madvise(data + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
}

}  // namespace

Device device_of(const Tensor& tensor) {
  return {ask<int32_t>(aoti_torch_get_device_type, tensor.get()),
          ask<int32_t>(aoti_torch_get_device_index, tensor.get())};
}

void check_device(const char* name, const Tensor& tensor, const char* first_name, Device device) {
  const Device its = device_of(tensor);
  if (its == device) return;
  throw Error(NAN8_BAD_VALUE, std::string(name) + " is on " + name_of(its) + ", but " + first_name +
                                  " is on " + name_of(device));
}

nan8_tensor view_to_read(const char* name, Tensor& tensor) {
  const nan8_tensor x =
      view(name, tensor, ask<const void*>(torch_get_const_data_ptr, tensor.get()));
  if (reinterpret_cast<uintptr_t>(x.data) % bytes_of(x.dtype) == 0) return x;
  tensor.reset(ask<AtenTensorHandle>(aoti_torch_clone, tensor.get()));
  return view_to_write(name, tensor);
}

nan8_tensor view_to_write(const char* name, const Tensor& tensor) {
  return view(name, tensor, ask<void*>(torch_get_mutable_data_ptr, tensor.get()));
}

nan8_scalar value_of(const char* name, const Tensor& tensor) {
  const nan8_dtype dtype = dtype_of(name, tensor);
  if (ask<int64_t>(aoti_torch_get_dim, tensor.get()) != 0)
    throw Error(NAN8_BAD_TYPE, std::string(name) + " should be a number, or a 0-d tensor");
  if (rules::format_of(DType(dtype)).is_float())
    return {NAN8_FLOAT64, {.float64 = ask<double>(aoti_torch_item_float64, tensor.get())}};
  if (dtype == NAN8_UINT64)
    return {NAN8_UINT64, {.uint64 = ask<uint64_t>(aoti_torch_item_uint64, tensor.get())}};
  return {NAN8_INT64, {.int64 = ask<int64_t>(aoti_torch_item_int64, tensor.get())}};
}

Tensor allocate(Shape shape, nan8_dtype dtype, Device device, AtenTensorHandle like) {
  const uint64_t bytes = binding::size_of(shape) * bytes_of(dtype);
  const auto check_allocated = [&](AOTITorchError error) {
    if (error == 0) return;
    throw std::runtime_error("OutOfMemoryError: " + name_of(device) + " is out of memory for " +
                             std::to_string(bytes) + " more bytes");
  };
  binding::Extents strides = binding::row_major_strides(shape);
  if (like != nullptr) check_allocated(get_strides_like(like, {strides.data(), shape.size()}));
  AtenTensorHandle handle = nullptr;
  check_allocated(aoti_torch_empty_strided(std::ssize(shape), shape.data(), strides.data(),
                                           torch_dtypes()[dtype - 1], device.type, device.index,
                                           &handle));
  Tensor tensor(handle);
  ask_for_huge_pages(tensor, bytes);
  return tensor;
}

}  // namespace nan8::pytorch
