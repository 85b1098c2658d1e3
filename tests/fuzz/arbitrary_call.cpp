#include "tests/fuzz/arbitrary_call.hpp"

#include "tests/fuzz/arguments.hpp"

namespace nan8::testing {

AssertionResult ArbitraryCalls::behaves(Random& random) {
  const std::array families{&ArbitraryCalls::call_elementwise, &ArbitraryCalls::call_along_axis,
                            &ArbitraryCalls::call_over_axes,   &ArbitraryCalls::call_on_segments,
                            &ArbitraryCalls::call_topk,        &ArbitraryCalls::call_segment_topk,
                            &ArbitraryCalls::call_with_scales};
  Arguments arguments(backend(), random);
  const Verdict verdict = (this->*random.among(families))(arguments);
  const bool is_refused = arguments.status != NAN8_OK;
  if (const AssertionResult intact = arguments.are_intact(is_refused); !intact) return intact;
  if (is_refused) {
    return AssertionResult(arguments.status == NAN8_BAD_VALUE || arguments.status == NAN8_BAD_TYPE)
           << nan8_last_error();
  }
  ++accepted;
  return arguments.must_be_refused ? ::testing::AssertionFailure() << "it wasn't refused"
                                   : verdict();
}

}  // namespace nan8::testing
