/// The part of PyTorch's stable C ABI that nan8 calls, as of PyTorch 2.10. With these prototypes
/// the build needs no PyTorch, and its result loads into every later release. A test compares them
/// with the headers of the PyTorch that is installed.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): these are PyTorch's names
extern "C" {

using AOTITorchError = int32_t;  ///< 0 means success
using AtenTensorHandle = struct AtenTensorOpaque*;
using DeviceGuardHandle = struct DeviceGuardOpaque*;
using StableListHandle = struct StableListOpaque*;
using StringHandle = struct StringOpaque*;
using TorchLibraryHandle = class TorchLibraryOpaque*;

/// An argument or a result: the bits of a number, or a handle that its receiver owns. An optional
/// one is null, or points to another that was made with `new`.
using StableIValue = uint64_t;

AOTITorchError aoti_torch_library_init_fragment(const char* space, const char* file, uint32_t line,
                                                TorchLibraryHandle* library);
AOTITorchError aoti_torch_library_init_impl(const char* space, const char* dispatch_key,
                                            const char* file, uint32_t line,
                                            TorchLibraryHandle* library);
AOTITorchError aoti_torch_library_def(TorchLibraryHandle library, const char* schema);
AOTITorchError torch_library_impl(TorchLibraryHandle library, const char* name,
                                  void (*kernel)(StableIValue*, uint64_t, uint64_t),
                                  uint64_t version);
AOTITorchError torch_call_dispatcher(const char* name, const char* overload, StableIValue* stack,
                                     uint64_t version);

AOTITorchError torch_parallel_for(int64_t begin, int64_t end, int64_t grain,
                                  void (*function)(int64_t, int64_t, void*), void* context);

AOTITorchError aoti_torch_empty_strided(int64_t rank, const int64_t* shape, const int64_t* strides,
                                        int32_t dtype, int32_t device_type, int32_t device_index,
                                        AtenTensorHandle* tensor);
AOTITorchError aoti_torch_clone(AtenTensorHandle tensor, AtenTensorHandle* copy);
AOTITorchError aoti_torch_new_tensor_handle(AtenTensorHandle tensor, AtenTensorHandle* same);
AOTITorchError aoti_torch_delete_tensor_object(AtenTensorHandle tensor);
AOTITorchError aoti_torch_get_dim(AtenTensorHandle tensor, int64_t* rank);
AOTITorchError aoti_torch_get_sizes(AtenTensorHandle tensor, int64_t** shape);
AOTITorchError aoti_torch_get_strides(AtenTensorHandle tensor, int64_t** strides);
AOTITorchError aoti_torch_is_contiguous(AtenTensorHandle tensor, bool* is_contiguous);
AOTITorchError aoti_torch_get_dtype(AtenTensorHandle tensor, int32_t* dtype);
AOTITorchError aoti_torch_get_device_type(AtenTensorHandle tensor, int32_t* type);
AOTITorchError aoti_torch_get_device_index(AtenTensorHandle tensor, int32_t* index);
AOTITorchError torch_get_const_data_ptr(AtenTensorHandle tensor, const void** data);
AOTITorchError torch_get_mutable_data_ptr(AtenTensorHandle tensor, void** data);
AOTITorchError aoti_torch_item_float64(AtenTensorHandle tensor, double* value);
AOTITorchError aoti_torch_item_int64(AtenTensorHandle tensor, int64_t* value);
AOTITorchError aoti_torch_item_uint64(AtenTensorHandle tensor, uint64_t* value);

AOTITorchError torch_new_list_reserve_size(size_t size, StableListHandle* list);
AOTITorchError torch_list_push_back(StableListHandle list, StableIValue item);
AOTITorchError torch_list_size(StableListHandle list, size_t* size);
AOTITorchError torch_list_get_item(StableListHandle list, size_t index, StableIValue* item);
AOTITorchError torch_delete_list(StableListHandle list);
AOTITorchError torch_string_c_str(StringHandle string, const char** text);
AOTITorchError torch_delete_string(StringHandle string);

// On ROCm too, PyTorch calls the GPU "cuda".
int32_t aoti_torch_device_type_cpu();
int32_t aoti_torch_device_type_cuda();
AOTITorchError aoti_torch_create_device_guard(int32_t device_index, DeviceGuardHandle* guard);
AOTITorchError aoti_torch_delete_device_guard(DeviceGuardHandle guard);
AOTITorchError aoti_torch_get_current_cuda_stream(int32_t device_index, void** stream);

int32_t aoti_torch_dtype_float64();
int32_t aoti_torch_dtype_float32();
int32_t aoti_torch_dtype_float16();
int32_t aoti_torch_dtype_bfloat16();
int32_t aoti_torch_dtype_float8_e4m3fn();
int32_t aoti_torch_dtype_float8_e5m2();
int32_t aoti_torch_dtype_float8_e4m3fnuz();
int32_t aoti_torch_dtype_float8_e5m2fnuz();
int32_t aoti_torch_dtype_int8();
int32_t aoti_torch_dtype_int16();
int32_t aoti_torch_dtype_int32();
int32_t aoti_torch_dtype_int64();
int32_t aoti_torch_dtype_uint8();
int32_t aoti_torch_dtype_uint16();
int32_t aoti_torch_dtype_uint32();
int32_t aoti_torch_dtype_uint64();
int32_t aoti_torch_dtype_bool();
}
// NOLINTEND(readability-identifier-naming)
