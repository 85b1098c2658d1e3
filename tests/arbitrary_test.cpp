/// The fuzzer's calls, from fixed seeds.
#include "tests/fuzz/arbitrary_call.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Arbitrary, ArbitraryCalls);

TEST_P(Arbitrary, ACallIsRefusedCleanlyOrIsRight) {
  const int calls = rounds(backend().is_gpu() ? 1000 : 20000);
  for (int seed = 0; seed < calls; ++seed) {
    Random random(seed);
    ASSERT_TRUE(behaves(random)) << "seed " << seed;
  }
  EXPECT_GT(accepted, calls / 4);
  EXPECT_LT(accepted, calls * 9 / 10);
}

}  // namespace
}  // namespace nan8::testing
