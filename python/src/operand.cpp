#include "python/src/operand.hpp"

#include <nanobind/stl/pair.h>

#include "python/src/dtypes.hpp"
#include "python/src/numpy_arrays.hpp"
#include "python/src/operations/gpu.hpp"

namespace nan8::python {
namespace {

nan8_dtype unsigned_type_of_size(int bytes) {
  return bytes == 1   ? NAN8_UINT8
         : bytes == 2 ? NAN8_UINT16
         : bytes == 4 ? NAN8_UINT32
                      : NAN8_UINT64;
}

}  // namespace

void Operand::open(const char* given_name, nb::handle given, Role given_role,
                   Placement& placement) {
  name = given_name;
  role = given_role;
  array = nb::borrow(given);
  if (numpy::is_array(array)) {
    placement.admit(name, array, {}, nullptr);
    if (role == given_output) numpy::check_writable(name, array);
    if (role != new_output && !numpy::is_native(array)) return stage(array);
    return numpy::view(name, array, tensor, storage_);
  }

  if (array.type().is(formatted_type)) {
    open(name, nb::getattr(given, "array"), role, placement);
    tensor.dtype = nb::cast<nan8_dtype>(nb::getattr(given, "number"));
    return;
  }

  DLTensor lent;
  if (const ExchangeApi* api = ExchangeApi::of(array)) {
    if (api->lend(array.ptr(), &lent) != 0) throw nb::python_error();
    placement.admit(name, array, {lent.device.device_type, lent.device.device_id}, api);
  } else {
    if (!nb::hasattr(array, "__dlpack__"))
      refuse(PyExc_TypeError, "%s should be an array, not %s", name, Py_TYPE(array.ptr())->tp_name);
    const auto [type, number] =
        nb::cast<std::pair<int32_t, int32_t>>(invoke(nb::getattr(array, "__dlpack_device__")));
    placement.admit(name, array, {type, number}, nullptr);
    const Export exported(array, placement.dlpack_stream());
    if (role != input && exported.is_read_only) refuse(PyExc_ValueError, "%s is read-only", name);
    lent = *exported.tensor;
    owner_ = exported.capsule;
  }
  tensor = view_of(name, array, lent);

  // CuPy divides its strides in bytes as unsigned numbers, so -8 bytes of float32 come as 2^62 - 2.
  if (has_gpu && tensor.strides != nullptr) {
    const int64_t bytes = bytes_of(tensor.dtype);
    for (int i = 0; i < tensor.rank; ++i)
      storage_[i] = int64_t(uint64_t(tensor.strides[i]) * bytes) / bytes;
    tensor.strides = storage_.data();
  }

  // The tensors of a mapped safetensors file can be unaligned.
  if (!has_gpu && (reinterpret_cast<uintptr_t>(tensor.data) & (lent.dtype.bits / 8 - 1)) != 0)
    stage(numpy::share(tensor, owner_ ? owner_ : array, role != input));
}

void Operand::stage(nb::object shared) {
  unstaged_ = std::move(shared);
  owner_ = numpy::native_copy(name, unstaged_);
  numpy::view(name, owner_, tensor, storage_);
}

nb::object Operand::as_numpy() const {
  return is_staged() ? unstaged_ : numpy::share(tensor, array, false);
}

void Operand::commit() const {
  if (is_staged()) numpy::copy(owner_, unstaged_);
}

/// The shape, with 1 for each axis along which the array only repeats itself.
Extents Operand::distinct_extents() const {
  Extents extents{};
  for (int i = 0; i < tensor.rank; ++i)
    extents[i] = tensor.strides != nullptr && tensor.strides[i] == 0 ? 1 : tensor.shape[i];
  return extents;
}

int64_t Operand::distinct_bytes() const {
  const Extents extents = distinct_extents();
  return int64_t(size_of({extents.data(), size_t(tensor.rank)})) * bytes_of(tensor.dtype);
}

// As unsigned integers, the elements pass through a clamp without bounds bit for bit. That gives a
// strided copy on every device, whatever library the array came from.
void Operand::move_to(const Operand& buffer, const nan8_context& context) {
  const Extents extents = distinct_extents();
  const nan8_dtype bits = unsigned_type_of_size(bytes_of(tensor.dtype));
  const nan8_tensor from{tensor.data, bits, tensor.rank, extents.data(), tensor.strides};
  const nan8_tensor to{buffer.tensor.data, bits, tensor.rank, extents.data(), nullptr};
  const nan8_status status = nan8_clamp(&context, &from, nullptr, nullptr, &to, nullptr);
  if (status != NAN8_OK) throw Error(status, nan8_last_error());

  storage_ = row_major_strides(shape_of(to));
  for (int i = 0; i < tensor.rank; ++i) storage_[i] = extents[i] == 1 ? 0 : storage_[i];
  tensor.data = to.data;
  tensor.strides = storage_.data();
  owner_ = nb::make_tuple(owner_ ? owner_ : nb::none(), buffer.array);
}

}  // namespace nan8::python
