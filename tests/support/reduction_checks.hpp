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

/// A top-k. Its `outputs` always include the indices.
struct Selection : Reduction {
  TopKOrder order = TopKOrder::value;
  const Array* begin = nullptr;
  const Array* end = nullptr;
};

class ReductionChecks : public virtual OnEveryBackend {
 protected:
  AssertionResult reduces(const Array& x, int axis, const Reduction& how) const;
  AssertionResult reduces(const Array& x, const Array& offsets, const Reduction& how,
                          const Array* rows = nullptr) const;
  AssertionResult folds(const Array& x, const Shape& axes, Reduction how) const;
  AssertionResult selects(const Array& x, int64_t k, int axis, const Selection& how) const;
  AssertionResult selects(const Array& x, const Array& offsets, int64_t k,
                          const Selection& how) const;

  /// The CPU has to refuse the call, and a GPU to set `bad` and write nothing outside the outputs.
  AssertionResult reports_bad_input(const Call& call, size_t workspace, const Array& bad,
                                    const Array& values, const Array& indices) const;

  Array offsets_for(const std::vector<int64_t>& lengths, int64_t first = 0,
                    DType type = DType::int64) const;
};

/// `shape` without the axes that are in range, or with them kept at length 1.
Shape reduced_shape(const Shape& shape, const Shape& axes, bool keep_axes);

Reduction any_reduction(Random& random);
Selection any_selection(Random& random);

/// What a call's outputs should hold, in row-major order.
struct Winners {
  Codes values;
  Codes indices;

  /// `call` gets the values and the indices.
  AssertionResult are_written(
      const Backend& backend, const Array& x, const Shape& shape, const Reduction& how,
      size_t workspace,
      const std::function<void(const Context&, const Output&, const Output&)>& call) const;
};

/// What nan8_workspace_size gives for segments of `x`, or of x[rows].
size_t segments_workspace(const Backend& backend, const Array& x, int64_t segments,
                          const Array* rows);

}  // namespace nan8::testing
