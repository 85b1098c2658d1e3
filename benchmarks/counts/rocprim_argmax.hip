/// rocPRIM's segmented argmax, through hipCUB as gpu.hip calls it, for gpu_peers.py to count.
#include <hip/hip_bfloat16.h>

#include <hipcub/device/device_segmented_reduce.hpp>

#include "nan8/nan8.h"

namespace {

/// hipCUB compares in the winner's type, so bfloat16 is widened once, as it is loaded.
using Winner = hipcub::KeyValuePair<int, float>;

template <class T>
hipError_t argmax(const nan8_tensor& x, const nan8_tensor& offsets, const nan8_tensor& winners) {
  const auto* starts = static_cast<const int64_t*>(offsets.data);
  // It needs no scratch memory, but takes a null pointer as a question about its size.
  size_t scratch_size = 4;
  return hipcub::DeviceSegmentedReduce::ArgMax(
      winners.data, scratch_size, static_cast<const T*>(x.data), static_cast<Winner*>(winners.data),
      int(offsets.shape[0] - 1), starts, starts + 1);
}

}  // namespace

NAN8_API int segmented_argmax(const nan8_tensor* x, const nan8_tensor* offsets,
                              const nan8_tensor* winners) {
  return (x->dtype == NAN8_FLOAT32 ? argmax<float> : argmax<hip_bfloat16>)(*x, *offsets, *winners);
}
