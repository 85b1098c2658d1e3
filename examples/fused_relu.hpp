/// A kernel of your own with fp8 output: scale, a ReLU that keeps NaN, and nan8's conversion.
#pragma once

#include <nan8/device.hpp>
#include <nan8/scalar.hpp>

using Floats = nan8::device::Pack<float, 4>;
using Fp8s = nan8::device::Pack<nan8::float8_e4m3fn, 4>;

static __global__ void fused_relu(const Floats* x, float scale, Fp8s* out, int packs) {
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= packs) return;
  const Floats in = x[i];
  const auto relu = [&](int k) { return nan8::scalar::maximum(in[k] * scale, 0.0F); };
  out[i] = nan8::device::cast<nan8::float8_e4m3fn>(Floats::of(relu(0), relu(1), relu(2), relu(3)));
}
