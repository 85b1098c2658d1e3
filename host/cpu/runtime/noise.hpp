/// Draws the noise of stochastic rounding into a buffer, with vectors.
#pragma once

#include <cstdint>

#include "nan8/nan8.h"
#include "nan8/rules/random.hpp"

namespace nan8::cpu_backend {

/// Writes the noise of `count` elements, whose row-major positions are `position`, `position +
/// stride` and so on. A stride of 1 is eight times as fast as any other, since neighbours share a
/// draw. It works in batches of up to 256, so ask for several hundred at a time.
using WriteNoise = void (*)(const rules::Philox& philox, int64_t position, int64_t stride,
                            int64_t count, uint16_t* out);

WriteNoise noise_writer(const nan8_context& context);

}  // namespace nan8::cpu_backend
