/// Whether there is a GPU, and code for it.
#include <string>
#include <vector>

#include "hip/runtime/chips.hpp"
#include "hip/runtime/launch.hpp"
#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

/// The GPU's name, if this build has no code for it.
std::string name_if_missing([[maybe_unused]] const hipDeviceProp_t& device) {
#ifdef NAN8_CUDA
  return "";  // its driver can compile for newer chips, and fails a launch if it has nothing to run
#else
  return has_code_for(NAN8_ARCHITECTURES, device.gcnArchName) ? "" : device.gcnArchName;
#endif
}

struct Devices {
  hipError_t status = hipSuccess;
  /// For each device, its name if this build lacks it.
  std::vector<std::string> missing;
  bool any_missing = false;

  Devices() {
    int count = 0;
    status = hipGetDeviceCount(&count);
    for (int device = 0; status == hipSuccess && device < count; ++device) {
      hipDeviceProp_t properties;
      status = hipGetDeviceProperties(&properties, device);
      missing.push_back(status == hipSuccess ? name_if_missing(properties) : "");
      any_missing |= !missing.back().empty();
    }
  }
};

}  // namespace

// HIP can't be left to report missing code: some versions crash instead.
void check(const nan8_context& context) {
  static const Devices devices;
  if (devices.status != hipSuccess || devices.missing.empty()) {
    refuse(NAN8_UNAVAILABLE, "there is no usable GPU: ", hipGetErrorString(devices.status));
  }
  if (!devices.any_missing) return;
  int device = 0;
  check_launch(device_of(static_cast<hipStream_t>(context.stream), &device));
  if (!devices.missing[device].empty()) {
    refuse(NAN8_UNAVAILABLE, "GPU ", device, " is ", devices.missing[device].c_str(),
           ", but this build has code for ", NAN8_ARCHITECTURES, "; add it to ",
           NAN8_ARCHITECTURES_OPTION);
  }
}

void check_launch(hipError_t status) {
  if (status != hipSuccess)
    refuse(NAN8_RUNTIME_ERROR, "the launch failed: ", hipGetErrorString(status));
}

}  // namespace nan8::gpu_backend
