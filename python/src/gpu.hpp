/// What a call needs from the GPU's runtime. The CPU module is built without it.
#pragma once

#include "python/src/dlpack.hpp"

namespace nan8::python {

#if !defined(NAN8_HAS_GPU)
inline constexpr Device::Type own_device_type = Device::cpu;
#elif defined(NAN8_CUDA)
inline constexpr Device::Type own_device_type = Device::cuda;
#else
inline constexpr Device::Type own_device_type = Device::rocm;
#endif

inline constexpr bool is_gpu_module = own_device_type != Device::cpu;

namespace gpu {

/// Makes a device current, as its default stream needs, and returns the one that was.
int exchange_device(int device);

void wait(void* stream);
bool is_capturing(void* stream);
void clear(int32_t* word, void* stream);

/// Waits for the word.
int32_t read(const int32_t* word, void* stream);

}  // namespace gpu
}  // namespace nan8::python
