/// Seeded inputs, scales, blocks and options for tests of quantization.
#pragma once

#include "tests/support/scaling_checks.hpp"

namespace nan8::testing {

class ScalingSamples : public ScalingChecks {
 protected:
  /// Values like a model's, whose size drifts from place to place, or else any codes at all.
  Array activations(DType type, const Layout& layout, Random& random) const;

  /// Ones that quantize takes.
  Array scales(DType type, const Layout& layout, Random& random) const;

  static Block any_block(Random& random);

  /// For fp8 codes, rounded to nearest.
  static Recipe any_recipe(Random& random);
  static Recipe any_fp4_recipe(Random& random);
};

}  // namespace nan8::testing
