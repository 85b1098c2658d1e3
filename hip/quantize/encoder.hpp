/// What an encoder has to provide, and what it may leave out.
///
///   factor(scale)                        the work that is done once for a block
///   fast_path(pack, factor_of, place)    where factor_of(e) is element e's factor
///   was_usual()                          whether every fast_path so far was right
///   exactly(pack, factor_of, place)      right for any values
#pragma once

#include "hip/quantize/amax.hpp"

namespace nan8::gpu_backend::quantization {

/// An encoder derives from this, and hides the members that don't suit it.
struct EncoderDefaults {
  static constexpr bool can_measure = true;

  /// Whether a block may be one column wide.
  static constexpr bool takes_columns = true;

  /// Whether it gets by with the registers that the most waves at once leave it.
  static constexpr bool is_lean = true;

  static constexpr ScaleChoice scale_choice(const rules::ChooseScale& choose) {
    return {choose, {}};
  }

  /// Gives it the row-major position of the first element that the launch has in this plane.
  static __device__ void start_at(int64_t, const Axes&) {}
};

}  // namespace nan8::gpu_backend::quantization
