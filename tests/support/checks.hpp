/// Each check makes one call, and compares its outputs with the oracle's.
#pragma once

#include "tests/support/elementwise_checks.hpp"
#include "tests/support/reduction_checks.hpp"
#include "tests/support/scaling_checks.hpp"

namespace nan8::testing {

class Checks : public ElementwiseChecks, public ReductionChecks, public ScalingChecks {};

}  // namespace nan8::testing
