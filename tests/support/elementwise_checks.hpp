/// Checks of casts, min/max and the tests for NaN.
#pragma once

#include <optional>

#include "tests/support/suite.hpp"

namespace nan8::testing {

struct Rule {
  Side side = Side::max;
  NanPolicy nan = NanPolicy::propagate;
};

enum class Kind : uint8_t { nan, infinite, finite };
inline constexpr std::array kinds{Kind::nan, Kind::infinite, Kind::finite};

class ElementwiseChecks : public virtual OnEveryBackend {
 protected:
  AssertionResult casts(const Array& x, DType to, Overflow overflow, const Layout& out) const;
  /// An array, if there is one, takes the place of `seed`.
  AssertionResult casts_stochastically(const Array& x, DType to, Overflow overflow,
                                       const Layout& out, uint64_t seed,
                                       const Array* seed_and_step = nullptr) const;
  AssertionResult picks(const Array& a, const Array& b, Rule rule, const Layout& out) const;
  AssertionResult picks_scalar(const Array& a, Scalar b, Rule rule, const Layout& out) const;
  AssertionResult clamps(const Array& x, std::optional<Scalar> lo, std::optional<Scalar> hi,
                         NanPolicy nan, const Layout& out) const;
  AssertionResult clamps_to_arrays(const Array& x, const Array* lo, const Array* hi, NanPolicy nan,
                                   const Layout& out) const;
  AssertionResult classifies(const Array& x, Kind kind, const Layout& out) const;
  AssertionResult scans(const Array& x) const;
};

Real value_of(Scalar scalar);

/// The code of a float type's largest finite value.
uint64_t largest_code(DType type);

}  // namespace nan8::testing
