#include "python/src/placement.hpp"

#include <stdexcept>
#include <string>

#include "python/src/operations/gpu.hpp"

namespace nan8::python {
namespace {

#if !defined(NAN8_HAS_GPU)
constexpr Device::Type own_device_type = Device::cpu;
#elif defined(NAN8_CUDA)
constexpr Device::Type own_device_type = Device::cuda;
#else
constexpr Device::Type own_device_type = Device::rocm;
#endif

std::string name_of(Device device) {
  const std::string number = std::to_string(device.number);
  switch (device.type) {
    case Device::cpu: return "the CPU";
    case Device::cuda: return "CUDA device " + number;
    case Device::rocm: return "ROCm device " + number;
    default: return "a device of DLPack type " + std::to_string(device.type);
  }
}

}  // namespace

Placement::~Placement() {
  if constexpr (has_gpu) {
    try {
      if (callers_device_) gpu::exchange_device(*callers_device_);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next call reports it
    }
  }
}

void Placement::admit(const char* name, [[maybe_unused]] nb::handle array, Device device,
                      [[maybe_unused]] const ExchangeApi* api) {
  if (device.type == Device::cpu) device.number = 0;
  if (first_name_ != nullptr) {
    if (device == device_) return;
    refuse(PyExc_ValueError, "%s is on %s, but %s is on %s", name, name_of(device).c_str(),
           first_name_, name_of(device_).c_str());
  }
  if (device.type != own_device_type) {
    refuse(PyExc_ValueError, "%s is on %s, for which this build of nan8 has no back end", name,
           name_of(device).c_str());
  }
  first_name_ = name;
  device_ = device;
  if constexpr (has_gpu) {
    context_.backend = NAN8_BACKEND_GPU;
    must_wait_ = api == nullptr && stream_hook_.is_none();
    if (api != nullptr && api->current_stream(device.type, device.number, &context_.stream) != 0)
      throw nb::python_error();
    callers_device_ = gpu::exchange_device(device.number);
    if (stream_hook_.is_none()) return;
    context_.stream = PyLong_AsVoidPtr(invoke(stream_hook_, array).ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
}

nb::object Placement::dlpack_stream() const {
  if (!has_gpu) return nb::none();
  if (!stream_hook_.is_none()) return nb::int_(-1);  // its work is on our stream already
  if (context_.stream == nullptr) return nb::int_(own_device_type == Device::cuda ? 1 : 0);
  return nb::int_(reinterpret_cast<uintptr_t>(context_.stream));
}

void Placement::finish() const {
  if constexpr (has_gpu) {
    if (must_wait_) gpu::wait(context_.stream);
  }
}

}  // namespace nan8::python
