/// The first pass of a quantization whose blocks are too large to hold in registers.
#pragma once

#include "host/plan/quantize/jobs.hpp"

namespace nan8::gpu_backend::quantization {

/// Writes the scales. It uses the codes' memory as its workspace, and leaves garbage there.
void measure_scales(const nan8_context& context, DType from, const ScaledOperands& operands,
                    const rules::ChooseScale& choose_scale);

}  // namespace nan8::gpu_backend::quantization
