#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Classify, Checks);

TEST_P(Classify, EveryNarrowCodeAndEveryEdge) {
  std::vector<DType> types{DType::boolean, DType::float8_e8m0fnu};
  types.insert(types.end(), number_types().begin(), number_types().end());
  for (const DType type : types) {
    const Array x = array(type, oracle::bytes(type) <= 2 ? every_code(type) : edge_codes(type));
    for (const Kind kind : kinds) EXPECT_TRUE(classifies(x, kind, {x.shape()}));
    EXPECT_TRUE(scans(x));
  }
}

TEST_P(Classify, ScanFindsALoneNanAnywhere) {
  Random random(5);
  for (int round = 0; round < rounds(200); ++round) {
    const DType type = random.among(float_types());
    const Shape shape = random.shape(3, is_slow() ? 20000 : 400000);
    Codes codes(size_of(shape), oracle::code(type, 1));
    const Layout layout{shape, random.strides(shape, false), random.between(0, 17)};
    if (round % 10 != 0) codes[random.between(0, std::ssize(codes) - 1)] = oracle::code(type, NAN);
    ASSERT_TRUE(scans(Array(backend(), type, layout, codes))) << layout;
  }
}

TEST_P(Classify, ScanOfAChannelsLastImageCountsPositionsInItsShape) {
  const Layout layout{{2, 3, 20, 30}, {1800, 1, 90, 3}};
  Codes codes(size_of(layout.shape), 0);
  EXPECT_TRUE(scans(Array(backend(), DType::float32, layout, codes)));
  codes[599] = oracle::code(DType::float32, INFINITY);  // the first by position
  codes[600] = oracle::code(DType::float32, NAN);       // the first in memory
  EXPECT_TRUE(scans(Array(backend(), DType::float32, layout, codes)));
}

}  // namespace
}  // namespace nan8::testing
