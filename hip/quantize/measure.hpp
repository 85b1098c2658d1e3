/// The first pass of a quantization whose blocks are too large to hold in registers.
#pragma once

#include "host/plan/quantize/jobs.hpp"

namespace nan8::gpu_backend::quantization {

/// Writes the scales. It uses the output's memory as its workspace, and leaves garbage there.
/// `operands` are the job's, in any order of the axes.
void measure_scales(const nan8_context& context, const QuantizeJob& job,
                    const ScaledOperands& operands);

}  // namespace nan8::gpu_backend::quantization
