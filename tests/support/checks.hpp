/// Each check makes one call, and compares its outputs with the oracle's.
#pragma once

#include <optional>

#include "tests/support/scaling_oracle.hpp"
#include "tests/support/suite.hpp"

namespace nan8::testing {

using oracle::Recipe;

struct Rule {
  Side side = Side::max;
  NanPolicy nan = NanPolicy::propagate;
};

enum class Kind : uint8_t { nan, infinite, finite };
inline constexpr std::array kinds{Kind::nan, Kind::infinite, Kind::finite};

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

class Checks : public OnEveryBackend {
 protected:
  AssertionResult casts(const Array& x, DType to, Overflow overflow, const Layout& out) const;
  AssertionResult picks(const Array& a, const Array& b, Rule rule, const Layout& out) const;
  AssertionResult picks_scalar(const Array& a, Scalar b, Rule rule, const Layout& out) const;
  AssertionResult clamps(const Array& x, std::optional<Scalar> lo, std::optional<Scalar> hi,
                         NanPolicy nan, const Layout& out) const;
  AssertionResult clamps_to_arrays(const Array& x, const Array* lo, const Array* hi, NanPolicy nan,
                                   const Layout& out) const;
  AssertionResult classifies(const Array& x, Kind kind, const Layout& out) const;
  AssertionResult scans(const Array& x) const;
  AssertionResult reduces(const Array& x, int axis, const Reduction& how) const;
  AssertionResult reduces(const Array& x, const Array& offsets, const Reduction& how) const;
  AssertionResult folds(const Array& x, const Shape& axes, Reduction how) const;
  AssertionResult quantizes(const Array& x, const Block& block, const Recipe& recipe,
                            const Layout& out, const Shape& scale_strides = {}) const;
  AssertionResult quantizes(const Array& x, const Array& scale, const Block& block, Recipe recipe,
                            const Layout& out) const;
  AssertionResult dequantizes(const Array& q, const Array& scale, const Block& block, DType to,
                              const Layout& layout) const;
  AssertionResult converts_to_fnuz(const Array& q, const Array& scale) const;

  Array offsets_for(const std::vector<int64_t>& lengths, int64_t first = 0,
                    DType type = DType::int64) const;
};

Shape shape_of_scales(const Shape& shape, const Block& block);

/// `shape` without the axes that are in range, or with them kept at length 1.
Shape reduced_shape(const Shape& shape, const Shape& axes, bool keep_axes);

Real value_of(Scalar scalar);
Reduction any_reduction(Random& random);

}  // namespace nan8::testing
