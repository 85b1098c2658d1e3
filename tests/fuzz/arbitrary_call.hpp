/// Makes one call into the C ABI with arguments that may be anything.
#pragma once

#include "tests/support/checks.hpp"

namespace nan8::testing {

class ArbitraryCalls : public Checks {
 protected:
  /// Succeeds if the call was refused with all memory untouched, or agrees with the oracle.
  AssertionResult behaves(Random& random);

  int accepted = 0;

 private:
  class Arguments;

  /// What the oracle says, to be asked if the call was accepted.
  using Verdict = std::function<AssertionResult()>;

  /// The verdict on a call whose results are left open.
  static AssertionResult unspecified() { return ::testing::AssertionSuccess(); }

  static const nan8_scalar* pointer_to(const std::optional<Scalar>& number) {
    return number ? &*number : nullptr;
  }

  Verdict call_elementwise(Arguments& a) const;
  Verdict call_along_axis(Arguments& a) const;
  Verdict call_over_axes(Arguments& a) const;
  Verdict call_on_segments(Arguments& a) const;
  Verdict call_topk(Arguments& a) const;
  Verdict call_segment_topk(Arguments& a) const;
  Verdict call_with_scales(Arguments& a) const;
};

}  // namespace nan8::testing
