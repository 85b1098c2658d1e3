/// Whether there is a GPU, and code for it.
#include <string>
#include <vector>

#include "hip/runtime/launch.hpp"
#include "host/api/checks/refusal.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

struct Devices {
  hipError_t status = hipSuccess;
  /// For each device, its architecture if this build lacks it.
  std::vector<std::string> missing;
  bool any_missing = false;

  Devices() {
    int count = 0;
    status = hipGetDeviceCount(&count);
    for (int device = 0; status == hipSuccess && device < count; ++device) {
      hipDeviceProp_t properties;
      status = hipGetDeviceProperties(&properties, device);
      const std::string architecture = status == hipSuccess ? architecture_of(properties) : "";
      const bool is_built = is_built_for(architecture);
      missing.push_back(is_built ? "" : architecture);
      any_missing |= !is_built;
    }
  }

  /// A generic target covers chips that only the runtime can list.
  static bool is_built_for(const std::string& architecture) {
    const std::string built = NAN8_ARCHITECTURES;
    return built.find(architecture) != std::string::npos ||
           built.find("generic") != std::string::npos;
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
