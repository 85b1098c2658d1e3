/// Arguments that NumPy and PyTorch take: several axes, tensors of rank 0, and bool.
#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(SeveralAxes, Checks);

TEST_P(SeveralAxes, EverySubsetOfADenseArray) {
  Random random(33);
  for (const DType type : {DType::float8_e4m3fn, DType::float32}) {
    const Array x = array(type, {{3, 37, 2, 5}}, random);
    for (int subset = 0; subset < 16; ++subset) {
      Shape axes;
      for (int axis = 0; axis < 4; ++axis) {
        if ((subset >> axis & 1) != 0) axes.push_back(axis);
      }
      EXPECT_TRUE(folds(x, axes, any_reduction(random)));
    }
  }
}

TEST_P(SeveralAxes, AnyLayout) {
  Random random(34);
  for (int round = 0; round < rounds(300); ++round) {
    const Shape shape = random.shape(6, few_thousand());
    const Array x =
        array(random.among(number_types()), {shape, random.strides(shape, true)}, random);
    ASSERT_TRUE(folds(x, random.axes(std::ssize(shape)), any_reduction(random))) << round;
  }
}

TEST_P(SeveralAxes, SegmentsThatCrossShares) {
  Random random(35);
  const Array x = array(DType::float64, {{is_slow() ? 10 : 300, 3, 701}}, random);
  EXPECT_TRUE(folds(x, {2, 0}, {{Side::min, NanPolicy::ignore}}));
}

NAN8_SUITE(Arguments, Checks);

TEST_P(Arguments, ALoneElementHasAnAxis) {
  Random random(36);
  const Array x = array(DType::bfloat16, {{}}, random);
  for (const int axis : {0, -1}) {
    for (const Outputs outputs : {Outputs::both, Outputs::values}) {
      EXPECT_TRUE(reduces(x, axis, {.outputs = outputs}));
    }
    EXPECT_TRUE(folds(x, {axis}, {}));
  }
}

TEST_P(Arguments, BoolWorksAsAnInteger) {
  Random random(37);
  const Array x = array(DType::boolean, {{70, 9}}, random);
  const Array row = array(DType::boolean, {0, 1, 0, 0, 1, 1, 0, 1, 0});
  const Layout out{x.shape()};
  for (const Side side : sides) {
    EXPECT_TRUE(picks(x, row, {side}, out));
    for (const int number : {0, 1}) EXPECT_TRUE(picks_scalar(x, number, {side}, out));
    for (const Outputs outputs : {Outputs::both, Outputs::values}) {
      for (const int axis : {0, 1, all_axes}) EXPECT_TRUE(reduces(x, axis, {{side}, outputs}));
      EXPECT_TRUE(reduces(row, offsets_for({4, 0, 2, 3}), {{side}, outputs}));
    }
  }
  EXPECT_TRUE(clamps(x, 0.5, 7, NanPolicy::propagate, out));
  EXPECT_TRUE(classifies(x, Kind::finite, out));
  EXPECT_TRUE(scans(x));
}

}  // namespace
}  // namespace nan8::testing
