/// Checks of the reductions.
#pragma once

#include <optional>

#include "tests/support/elementwise_checks.hpp"

namespace nan8::testing {

enum class Outputs : uint8_t { indices, both, values };

struct Reduction {
  Rule rule = {};
  Outputs outputs = Outputs::both;
  DType index_type = DType::int64;
  bool keep_axis = false;
  bool absolute = false;
  std::optional<int> empty = std::nullopt;
  Random* scramble = nullptr;  ///< draws the outputs' strides; without it they are row-major
};

class ReductionChecks : public virtual OnEveryBackend {
 protected:
  AssertionResult reduces(const Array& x, int axis, const Reduction& how) const;
  AssertionResult reduces(const Array& x, const Array& offsets, const Reduction& how) const;
  AssertionResult folds(const Array& x, const Shape& axes, Reduction how) const;

  Array offsets_for(const std::vector<int64_t>& lengths, int64_t first = 0,
                    DType type = DType::int64) const;
};

/// `shape` without the axes that are in range, or with them kept at length 1.
Shape reduced_shape(const Shape& shape, const Shape& axes, bool keep_axes);

Reduction any_reduction(Random& random);

}  // namespace nan8::testing
