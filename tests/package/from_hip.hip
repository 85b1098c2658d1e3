// Casts on the GPU with the library, and again in a kernel of its own. Without a GPU, it checks
// that the library says so.
#include <cstdio>
#include <nan8/device.hpp>
#include <nan8/nan8.hpp>

using nan8::float8_e4m3fn;
using Floats = nan8::device::Pack<float, 4>;

struct Buffers {
  Floats x;
  uint32_t by_library;
  uint32_t by_kernel;
};

__global__ void own_kernel(Buffers* at) {
  at->by_kernel = nan8::device::cast<float8_e4m3fn>(at->x).words[0];
}

int main() try {
  if (!nan8::available(nan8::gpu(nullptr))) {
    std::puts(nan8_last_error());
    return 0;
  }
  Buffers host{Floats::of(1.0F, 466.0F, -2.0F, 0.0F), 0, 0};
  Buffers* at = nullptr;
  if (hipMalloc(&at, sizeof(host)) != hipSuccess ||
      hipMemcpy(at, &host, sizeof(host), hipMemcpyDefault) != hipSuccess)
    return 1;
  nan8::cast(nan8::gpu(nullptr), {&at->x, nan8::DType::float32, {4}},
             {&at->by_library, nan8::DType::float8_e4m3fn, {4}});
  own_kernel<<<1, 1>>>(at);
  if (hipMemcpy(&host, at, sizeof(host), hipMemcpyDefault) != hipSuccess) return 1;
  std::printf("%08x %08x\n", host.by_library, host.by_kernel);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
