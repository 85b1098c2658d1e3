/// A kernel of your own with MXFP4 output: a gated activation, quantized before it leaves the
/// registers. A lane has eight elements, so four lanes have a block of 32.
#pragma once

#include <nan8/device.hpp>
#include <nan8/scalar.hpp>

using Activations = nan8::device::Pack<nan8::bfloat16, 8>;
using Fp4s = nan8::device::Pack<nan8::float4_e2m1fn_x2, 4>;

static __global__ void fused_mxfp4(const Activations* gate, const Activations* up, Fp4s* out,
                                   nan8::float8_e8m0fnu* scales, int packs) {
  // Lanes past the end stay, since the whole wave takes part in finding the scales.
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  const Activations g = i < packs ? gate[i] : Activations{};
  const Activations u = i < packs ? up[i] : Activations{};
  const auto y = [&](int k) {
    using nan8::scalar::cast;
    return nan8::scalar::maximum(cast<float>(g[k]), 0.0F) * cast<float>(u[k]);
  };
  const auto [codes, scale] = nan8::device::quantize<nan8::float4_e2m1fn_x2, 4>(
      nan8::device::Pack<float, 8>::of(y(0), y(1), y(2), y(3), y(4), y(5), y(6), y(7)));
  if (i >= packs) return;
  out[i] = codes;
  if (i % 4 == 0) scales[i / 4] = scale;
}
