/// Picks a call's encoder, and holds the kernels that round to the nearest fp8 code.
#include "hip/quantize/fp8_encoder.hpp"
#include "hip/quantize/passes.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const QuantizeJob& job) {
  using namespace quantization;
  if (job.dequantizes) return fake_quantize(context, job);
  if (job.noise) return quantize_stochastically(context, job);
  if (job.operands.has_nibbles) return quantize_to_fp4(context, job);
  with_wide_float_type(
      job.from, [&]<class From>(From) { quantize_with<From, uint8_t, Fp8Encoder>(context, job); });
}

}  // namespace nan8::gpu_backend
