/// Prints what the bare conversion instructions do in the corners where chips differ or their
/// manuals are silent. nan8 relies on none of it.
#include <bit>
#include <cmath>
#include <cstdio>

#include "nan8/device/instructions.hpp"
#include "tests/support/gpu_calls.hpp"

namespace instructions = nan8::device::instructions;

struct Probe {
  float x;
  uint32_t code;
  bool has_instructions;
  uint32_t narrowed[2];  // e4m3, e5m2
  float widened[2];
};

template <int MantissaBits>
__device__ void convert(Probe& probe, int column) {
  if constexpr (instructions::family != instructions::Family::none) {
    probe.has_instructions = true;
    probe.narrowed[column] = instructions::encode<MantissaBits>({probe.x}) & 0xff;
    probe.widened[column] = instructions::decode<MantissaBits>(probe.code)[0];
  }
}

__global__ void probe_kernel(Probe* probes) {
  convert<3>(probes[threadIdx.x], 0);
  convert<2>(probes[threadIdx.x], 1);
}

int main() try {
  using nan8::testing::require;
  constexpr int count = 12;
  const auto signalling = std::bit_cast<float>(0x7f800001);
  const float inputs[count] = {NAN,   -NAN, signalling, INFINITY, -INFINITY, 1e6F,
                               -1e6F, 464,  465,        248,      -0.0F,     -1e-20F};
  const uint32_t codes[count] = {0x80, 0x7b, 0x7c, 0x7d, 0x7e, 0x7f,
                                 0xfc, 0xfd, 0xfe, 0xff, 0x01, 0x38};
  Probe probes[count] = {};
  for (int i = 0; i < count; ++i) {
    probes[i].x = inputs[i];
    probes[i].code = codes[i];
  }

  hipDeviceProp_t device;
  require(hipGetDeviceProperties(&device, 0));
  std::printf("%s (%s)\n\n", device.name, nan8::gpu_backend::architecture_of(device).c_str());
  const auto memory = nan8::testing::allocate_on_gpu(sizeof(probes));
  void* on_gpu = memory.get();
  void* arguments[] = {static_cast<void*>(&on_gpu)};
  require(hipMemcpy(on_gpu, probes, sizeof(probes), hipMemcpyDefault));
  require(hipLaunchKernel(reinterpret_cast<const void*>(probe_kernel), dim3(1), dim3(count),
                          arguments, 0, nullptr));
  require(hipMemcpy(probes, on_gpu, sizeof(probes), hipMemcpyDefault));
  if (!probes[0].has_instructions) return std::puts("It has no fp8 instructions.") < 0 ? 1 : 0;

  std::puts(
      "| float32 | to e4m3 | to e5m2 | Code | from e4m3 | from e5m2 |\n|---|---|---|---|---|---|");
  for (const Probe& p : probes) {
    std::printf("| %g (%08X) | %02X | %02X | %02X | %08X | %08X |\n", p.x,
                std::bit_cast<uint32_t>(p.x), p.narrowed[0], p.narrowed[1], p.code,
                std::bit_cast<uint32_t>(p.widened[0]), std::bit_cast<uint32_t>(p.widened[1]));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
