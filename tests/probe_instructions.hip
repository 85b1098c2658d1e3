/// Prints what the bare conversion instructions do in the corners where chips differ or their
/// manuals are silent, as Markdown.
#include <bit>
#include <cmath>
#include <cstdio>
#include <vector>

#include "nan8/device/instructions.hpp"
#include "tests/support/gpu_calls.hpp"

namespace {

namespace instructions = nan8::device::instructions;
using nan8::testing::require;

/// A result of an instruction that the chip lacks.
constexpr uint64_t absent = ~uint64_t{0};

struct Input {
  uint32_t x;
  uint32_t noise = 0;
};

struct Probe {
  Input input;
  uint64_t results[4] = {absent, absent, absent, absent};
};

template <int MantissaBits>
__device__ uint64_t narrowed(float x) {
  if constexpr (instructions::family == instructions::Family::none) {
    return absent;
  } else {
    return instructions::encode<MantissaBits>({x}) & 0xff;
  }
}

template <int MantissaBits>
__device__ uint64_t widened(uint32_t code) {
  if constexpr (instructions::family == instructions::Family::none) {
    return absent;
  } else {
    return __float_as_uint(instructions::decode<MantissaBits>(code)[0]);
  }
}

__global__ void narrow_kernel(Probe* probes) {
  Probe& probe = probes[threadIdx.x];
  const float x = __uint_as_float(probe.input.x);
  probe.results[0] = __half_as_ushort(__float2half_rn(x));
  probe.results[1] = narrowed<3>(x);
  probe.results[2] = narrowed<2>(x);
#ifdef __gfx950__
  probe.results[3] = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(0, x, 0, 1, 0) & 0xf;
#endif
}

__global__ void widen_kernel(Probe* probes) {
  Probe& probe = probes[threadIdx.x];
  probe.results[0] = widened<3>(probe.input.x);
  probe.results[1] = widened<2>(probe.input.x);
}

__global__ void stochastic_kernel([[maybe_unused]] Probe* probes) {
#if defined(__gfx942__) || defined(__gfx950__) || defined(__gfx1200__) || defined(__gfx1201__)
  Probe& probe = probes[threadIdx.x];
  const float x = __uint_as_float(probe.input.x);
  probe.results[0] = __builtin_amdgcn_cvt_sr_fp8_f32(x, probe.input.noise, 0, 0) & 0xff;
  probe.results[1] = __builtin_amdgcn_cvt_sr_bf8_f32(x, probe.input.noise, 0, 0) & 0xff;
#endif
}

std::vector<Probe> run(void (*kernel)(Probe*), const std::vector<Input>& inputs) {
  std::vector<Probe> probes(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) probes[i].input = inputs[i];
  const size_t size = probes.size() * sizeof(Probe);
  const auto memory = nan8::testing::allocate_on_gpu(size);
  void* on_gpu = memory.get();
  void* arguments[] = {static_cast<void*>(&on_gpu)};
  require(hipMemcpy(on_gpu, probes.data(), size, hipMemcpyDefault));
  require(hipLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(1), dim3(probes.size()),
                          arguments, 0, nullptr));
  require(hipMemcpy(probes.data(), on_gpu, size, hipMemcpyDefault));
  return probes;
}

void finish_row(const Probe& probe, int columns) {
  for (int i = 0; i < columns; ++i) {
    if (probe.results[i] == absent) {
      std::printf(" none |");
    } else {
      std::printf(" %02X |", uint32_t(probe.results[i]));
    }
  }
  std::puts("");
}

void print_narrowing() {
  std::vector<Input> inputs{{0x7fc00000}, {0xffc00000}, {0x7f800001}, {0x7fffffff}};  // NaNs
  for (const float x : {INFINITY, -INFINITY, 1e6F, -1e6F, 464.F, 465.F, 248.F, -0.F, -1e-20F})
    inputs.push_back({std::bit_cast<uint32_t>(x)});
  std::puts("\n| float32 | to float16 | to e4m3 | to e5m2 | to e2m1 |\n|---|---|---|---|---|");
  for (const Probe& probe : run(narrow_kernel, inputs)) {
    std::printf("| %g (%08X) |", std::bit_cast<float>(probe.input.x), probe.input.x);
    finish_row(probe, 4);
  }
}

void print_widening() {
  std::vector<Input> inputs;
  for (const uint32_t code : {0x80, 0x7b, 0x7c, 0x7d, 0x7e, 0x7f, 0xfc, 0xfd, 0xfe, 0xff, 1, 0x38})
    inputs.push_back({code});
  std::puts("\n| Code | from e4m3 | from e5m2 |\n|---|---|---|");
  for (const Probe& probe : run(widen_kernel, inputs)) {
    std::printf("| %02X |", probe.input.x);
    finish_row(probe, 2);
  }
}

/// 1.0625 is half way between two e4m3 codes, and 1.5 * 2^-10 lies among the subnormals. The noises
/// show which of their bits the instruction adds.
void print_stochastic() {
  std::vector<Input> inputs;
  for (const float x : {1.0625F, -1.0625F, 0x1.8p-10F}) {
    for (const uint32_t noise : {0U, 0x7ffffU, 0x80000U, 0x7ff00000U, 0x80000000U, ~0U})
      inputs.push_back({std::bit_cast<uint32_t>(x), noise});
  }
  std::puts("\n| float32 | Noise | stochastically to e4m3 | to e5m2 |\n|---|---|---|---|");
  for (const Probe& probe : run(stochastic_kernel, inputs)) {
    std::printf("| %g | %08X |", std::bit_cast<float>(probe.input.x), probe.input.noise);
    finish_row(probe, 2);
  }
}

}  // namespace

int main() try {
  hipDeviceProp_t device;
  require(hipGetDeviceProperties(&device, 0));
  std::printf("%s (%s)\n", device.name, nan8::gpu_backend::architecture_of(device).c_str());
  print_narrowing();
  print_widening();
  print_stochastic();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
