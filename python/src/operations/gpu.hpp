/// What a call needs from the GPU's runtime. A library for the CPU is built without it.
#pragma once

#include <cstdint>

namespace nan8::binding {

#ifdef NAN8_HAS_GPU
inline constexpr bool has_gpu = true;
#else
inline constexpr bool has_gpu = false;
#endif

namespace gpu {

/// Makes a device current, as its default stream needs, and returns the one that was.
int exchange_device(int device);

void wait(void* stream);
bool is_capturing(void* stream);
void clear(int32_t* word, void* stream);

/// Waits for the word.
int32_t read(const int32_t* word, void* stream);

}  // namespace gpu
}  // namespace nan8::binding
