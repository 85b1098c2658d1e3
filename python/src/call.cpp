#include "python/src/call.hpp"

#include <nanobind/stl/pair.h>
#include <sys/mman.h>

#include <stdexcept>
#include <string>

#include "nan8/rules/format.hpp"

namespace nan8::python {
namespace {

/// Giving up the GIL costs little, but getting it back can take milliseconds.
constexpr int64_t elements_worth_the_gil = 1 << 16;

std::string name_of(Device device) {
  const std::string number = std::to_string(device.number);
  switch (device.type) {
    case Device::cpu: return "the CPU";
    case Device::cuda: return "CUDA device " + number;
    case Device::rocm: return "ROCm device " + number;
    default: return "a device of DLPack type " + std::to_string(device.type);
  }
}

const char* name_of(nan8_dtype dtype) { return rules::format_of(DType(dtype)).name; }

uint64_t size_of(const nan8_tensor& tensor) {
  uint64_t elements = 1;
  for (int i = 0; i < tensor.rank; ++i) elements *= tensor.shape[i];
  return elements;
}

/// NumPy does this itself. Without it, a large new tensor's page faults take longer than the call.
void ask_for_huge_pages(const nan8_tensor& dense) {
  constexpr uint64_t page = 2 << 20;
  const uint64_t bytes = size_of(dense) * rules::format_of(DType(dense.dtype)).bytes();
  const uint64_t skip = -reinterpret_cast<uintptr_t>(dense.data) % page;
  if (bytes >= 2 * page)
    madvise(static_cast<char*>(dense.data) + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
}

/// As `__dlpack__` spells a stream.
nb::object stream_number(void* stream) {
  if (!is_gpu_module) return nb::none();
  if (stream == nullptr) return nb::int_(own_device_type == Device::cuda ? 1 : 0);
  return nb::int_(reinterpret_cast<uintptr_t>(stream));
}

}  // namespace

Call::Call(nb::handle empty, const char* name, nb::handle x) : empty_(empty), first_name_(name) {
  context_.size = sizeof(context_);
  context_.backend = is_gpu_module ? NAN8_BACKEND_GPU : NAN8_BACKEND_CPU;
  context_.threads = thread_limit.load(std::memory_order_relaxed);
  input(name, x);
  if constexpr (is_gpu_module) {
    const ExchangeApi* api = ExchangeApi::of(x);
    must_wait_ = api == nullptr;
    if (api != nullptr && api->current_stream(device_.type, device_.number, &context_.stream) != 0)
      throw nb::python_error();
    callers_device_ = gpu::exchange_device(device_.number);
  }
}

Call::~Call() {
  if constexpr (is_gpu_module) {
    try {
      if (callers_device_) gpu::exchange_device(*callers_device_);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next call reports it
    }
  }
}

void Call::meet_device(const char* name, Device device) {
  if (device.type == Device::cpu) device.number = 0;
  if (count_ == 1) device_ = device;
  if (device != device_) {
    throw std::invalid_argument(std::string(name) + " is on " + name_of(device) + ", but " +
                                first_name_ + " is on " + name_of(device_));
  }
  if (device.type != own_device_type) {
    throw std::invalid_argument(std::string(name) + " is on " + name_of(device) +
                                ", for which this build of nan8 has no back end");
  }
}

const nan8_tensor* Call::add(const char* name, nb::handle array, bool is_output) {
  Operand& operand = operands_[count_++];
  operand.array = nb::borrow(array);
  if (is_numpy(array)) {
    meet_device(name, {});
    operand.tensor = operand.numpy.emplace(name, array, is_output).tensor();
    return &operand.tensor;
  }
  DLTensor tensor;
  if (const ExchangeApi* api = ExchangeApi::of(array)) {
    if (api->lend(array.ptr(), &tensor) != 0) throw nb::python_error();
    meet_device(name, {tensor.device.device_type, tensor.device.device_id});
  } else {
    if (!nb::hasattr(array, "__dlpack__"))
      refuse(PyExc_TypeError, "%s should be an array, not %S", name, array.type().ptr());
    const auto [type, number] =
        nb::cast<std::pair<int32_t, int32_t>>(array.attr("__dlpack_device__")());
    meet_device(name, {type, number});
    const Export exported(array, stream_number(context_.stream));
    if (is_output && exported.is_read_only) throw nb::value_error("out is read-only");
    tensor = *exported.tensor;
    operand.capsule = exported.capsule;
  }
  operand.tensor = view_of(name, array, tensor);
  // As the tensors of a mapped safetensors file can be.
  const bool is_unaligned =
      (reinterpret_cast<uintptr_t>(operand.tensor.data) & (tensor.dtype.bits / 8 - 1)) != 0;
  if (is_unaligned && !is_gpu_module) {
    const nb::object shared = share_with_numpy(operand.tensor, array, is_output);
    operand.tensor = operand.numpy.emplace(name, shared, is_output).tensor();
  }
  return &operand.tensor;
}

nb::object Call::allocate(nb::handle like, const Shape* shape, nan8_dtype dtype) const {
  if (empty_.is_none()) return numpy_empty(like, shape, dtype);
  if (shape == nullptr) return empty_(like, dtype);
  return empty_(like, dtype, shape->tuple(), shape->row_major_strides().tuple());
}

const nan8_tensor* Call::add_result(nb::handle out, nb::handle like, const Shape& shape,
                                    bool has_its_order, nan8_dtype dtype) {
  results_[result_count_++] = {&operands_[count_], out.is_none()};
  const nan8_tensor* result =
      add("out",
          out.is_none() ? allocate(like, has_its_order ? nullptr : &shape, dtype) : nb::borrow(out),
          true);
  if (!is_gpu_module && out.is_none()) ask_for_huge_pages(*result);
  if (result->dtype != dtype)
    refuse(PyExc_TypeError, "out is %s, but the result is %s", name_of(result->dtype),
           name_of(dtype));
  if (Shape(*result) != shape) {
    refuse(PyExc_ValueError, "out has shape %S, but the result has %S",
           Shape(*result).tuple().ptr(), shape.tuple().ptr());
  }
  return result;
}

const nan8_tensor* Call::output(nb::handle out, const Shape& shape, nan8_dtype dtype) {
  return add_result(out, operands_[0].array, shape, false, dtype);
}

const nan8_tensor* Call::output_like(const nan8_tensor* like, nb::handle out, nan8_dtype dtype) {
  return add_result(out, operands_[like == x() ? 0 : 1].array, Shape(*like), !is_row_major(*like),
                    dtype);
}

void Call::reserve_workspace(int64_t segments) {
  if (!is_gpu_module) return;
  check(nan8_workspace_size(&context_, x(), segments, &context_.workspace_size));
  context_.workspace_size += -context_.workspace_size % sizeof(*bad_offsets_);
  Shape bytes;
  bytes.push(int64_t(context_.workspace_size + sizeof(*bad_offsets_)));
  context_.workspace =
      add("the workspace", allocate(operands_[0].array, &bytes, NAN8_UINT8), true)->data;
}

int32_t* Call::watch_offsets() {
  if constexpr (is_gpu_module) {
    if (gpu::is_capturing(context_.stream)) return nullptr;
    bad_offsets_ = reinterpret_cast<int32_t*>(static_cast<char*>(context_.workspace) +
                                              context_.workspace_size);
    gpu::clear(bad_offsets_, context_.stream);
  }
  return bad_offsets_;
}

bool Call::is_long() const {
  if (is_gpu_module) return true;
  for (int k = 0; k < count_; ++k) {
    if (size_of(operands_[k].tensor) >= elements_worth_the_gil) return true;
  }
  return false;
}

void Call::finish_on_device() const {
  if constexpr (is_gpu_module) {
    if (bad_offsets_ != nullptr && gpu::read(bad_offsets_, context_.stream) != 0) {
      throw std::invalid_argument("offsets must not decrease, and must lie in [0, " +
                                  std::to_string(x()->shape[0]) + "]");
    }
    if (must_wait_) gpu::wait(context_.stream);
  }
}

nb::object Call::results() const {
  const auto finish = [&](Result result) {
    if (result.operand->numpy) result.operand->numpy->commit();
    return result.is_new && gives_scalars_ ? scalar_if_0d(result.operand->array)
                                           : result.operand->array;
  };
  if (result_count_ == 1) return finish(results_[0]);
  return nb::make_tuple(finish(results_[0]), finish(results_[1]));
}

}  // namespace nan8::python
