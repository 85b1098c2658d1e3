/// The random bits of a pack, which follow from its elements' row-major positions.
#pragma once

#include "hip/quantize/layout.hpp"
#include "hip/runtime/wave.hpp"
#include "nan8/device/noise.hpp"

namespace nan8::gpu_backend::quantization {

using Noise = Pack<uint16_t, rules::Philox::pieces>;

/// One draw serves eight neighbours in row-major order. So a pack takes one if it starts at a
/// multiple of eight, and two if it starts elsewhere. If the input is transposed, the elements of a
/// pack aren't such neighbours, and each takes its own.
class PackNoise {
 public:
  /// Without a seed it mustn't be asked for noise.
  explicit PackNoise(const QuantizeJob& job)
      : source_(job.noise.value_or(NoiseSource{})),
        philox_{source_.seed},
        column_stride_(job.operands.axes.axis[0].stride[ScaledOperands::position]) {}

  /// All lanes have to call it.
  __device__ void start_at(int64_t position, const Axes& axes) {
    first_ = position;
    row_stride_ = axes.axis[1].stride[ScaledOperands::position];
    has_fast_path_ = column_stride_ == 1 && row_stride_ <= UINT32_MAX;
    // In scalar registers, the rounds' keys cost the lanes nothing.
    if (source_.array != nullptr) philox_ = wave::uniform(source_.philox());
  }

  __device__ bool has_fast_path() const { return has_fast_path_; }

  __device__ Noise fast_path(Place place) const {
    return device::noise<Noise::size>(
        philox_,
        first_ + uint64_t{uint32_t(place.row)} * uint32_t(row_stride_) + uint32_t(place.column));
  }

  __device__ Noise exactly(Place place) const {
    const uint64_t position = first_ + place.row * row_stride_ + place.column * column_stride_;
    Noise noise{};
#pragma unroll 1
    for (int e = Noise::size - 1; e >= 0; --e) {
#pragma unroll
      for (int i = 3; i > 0; --i) noise.words[i] = noise.words[i] << 16 | noise.words[i - 1] >> 16;
      noise.words[0] = noise.words[0] << 16 | philox_.noise_at(position + e * column_stride_);
    }
    return noise;
  }

 private:
  NoiseSource source_;
  rules::Philox philox_;
  uint64_t column_stride_;
  uint64_t row_stride_ = 0;
  uint64_t first_ = 0;
  Flag has_fast_path_ = true;
};

}  // namespace nan8::gpu_backend::quantization
