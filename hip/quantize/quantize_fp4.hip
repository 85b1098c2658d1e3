/// The kernels that round to the nearest fp4 code.
#include "hip/quantize/fp4_encoder.hpp"
#include "hip/quantize/passes.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend::quantization {

void quantize_to_fp4(const nan8_context& context, const QuantizeJob& job) {
  with_wide_float_type(
      job.from, [&]<class From>(From) { quantize_with<From, Fp4, Fp4Encoder>(context, job); });
}

}  // namespace nan8::gpu_backend::quantization
