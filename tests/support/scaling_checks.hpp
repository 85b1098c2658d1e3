/// Checks of quantization.
#pragma once

#include <optional>

#include "tests/support/scaling_oracle.hpp"
#include "tests/support/suite.hpp"

namespace nan8::testing {

using oracle::Recipe;
using oracle::ScaleForm;

class ScalingChecks : public virtual OnEveryBackend {
 protected:
  AssertionResult quantizes(const Array& x, const Block& block, const Recipe& recipe,
                            const Layout& out, const Shape& scale_strides = {}) const;
  AssertionResult quantizes(const Array& x, const Array& scale, const Block& block, Recipe recipe,
                            const Layout& out) const;
  AssertionResult dequantizes(const Array& q, const Array& scale, const Block& block, DType to,
                              const Layout& layout, ScaleForm form = ScaleForm::plain) const;
  AssertionResult converts_to_fnuz(const Array& q, const Array& scale,
                                   ScaleForm form = ScaleForm::plain) const;
};

Shape shape_of_scales(const Shape& shape, const Block& block, ScaleForm form = ScaleForm::plain);

/// The shape of an array of `type` that holds elements of this shape.
Shape packed_shape(Shape shape, DType type);

}  // namespace nan8::testing
