#include "python/src/operations/gpu.hpp"

#include <string>

#include "hip/runtime/api.hpp"
#include "nan8/view.hpp"

namespace nan8::binding::gpu {
namespace {

void check(hipError_t status) {
  if (status != hipSuccess)
    throw Error(NAN8_RUNTIME_ERROR, std::string("the GPU failed: ") + hipGetErrorString(status));
}

}  // namespace

int exchange_device(int device) {
  int current = 0;
  check(hipGetDevice(&current));
  if (current != device) check(hipSetDevice(device));
  return current;
}

void wait(void* stream) { check(hipStreamSynchronize(static_cast<hipStream_t>(stream))); }

bool is_capturing(void* stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  check(hipStreamIsCapturing(static_cast<hipStream_t>(stream), &status));
  return status != hipStreamCaptureStatusNone;
}

void clear(int32_t* word, void* stream) {
  check(hipMemsetAsync(word, 0, sizeof(*word), static_cast<hipStream_t>(stream)));
}

int32_t read(const int32_t* word, void* stream) {
  int32_t value = 0;
  check(hipMemcpyAsync(&value, word, sizeof(value), hipMemcpyDefault,
                       static_cast<hipStream_t>(stream)));
  wait(stream);
  return value;
}

}  // namespace nan8::binding::gpu
