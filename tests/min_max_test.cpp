#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(MinMax, Checks);

std::vector<DType> ordered_types() {
  std::vector<DType> types(number_types().begin(), number_types().end());
  types.push_back(DType::boolean);
  return types;
}

Codes without_nans(DType type, Codes codes) {
  std::erase_if(codes, [&](uint64_t code) { return std::isnan(oracle::value(type, code)); });
  return codes;
}

Codes interesting_codes(DType type) {
  if (oracle::bytes(type) == 1) return every_code(type);
  Codes codes = Random(2).codes(type, 32);
  for (const uint64_t edge : edge_codes(type)) codes.push_back(edge);
  return codes;
}

const std::vector<Scalar>& scalars() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  static const std::vector<Scalar> all{
      0, -0.0, 1, -1, 0.1, -0.1, 2.5, 17, 19, 127, -128, 128, 255.0, 256, 464, 465, 65519, 65520,
      -61440, 1e-3, 1e-40, -1e-46, 5e-324, 1e39, -1e300, infinity, -infinity, 0x1p63, 0x1p64,
      // Rounding these through a double would round them twice.
      (int64_t{1} << 60) + (int64_t{1} << 36) + 1, (int64_t{1} << 53) + 1,
      std::numeric_limits<int64_t>::min(), std::numeric_limits<uint64_t>::max()};
  return all;
}

bool fits(DType type, Scalar scalar) {
  const auto [below, above] = oracle::neighbours(type, value_of(scalar));
  return oracle::is_float(type) || below == above;
}

TEST_P(MinMax, EveryPairOfBytesAndOfEdges) {
  for (const DType type : ordered_types()) {
    for (const NanPolicy nan : {NanPolicy::propagate, NanPolicy::ignore, NanPolicy::assume_none}) {
      const Codes all = interesting_codes(type);
      const Codes codes = nan == NanPolicy::assume_none ? without_nans(type, all) : all;
      const int64_t count = std::ssize(codes);
      const Array column(backend(), type, {{count, 1}}, codes);
      const Array row = array(type, codes);
      for (const Side side : sides) EXPECT_TRUE(picks(column, row, {side, nan}, {{count, count}}));
    }
  }
}

TEST_P(MinMax, ScalarsRoundToNearestOrMustFit) {
  Random random(3);
  for (const DType type : ordered_types()) {
    const Array x = array(type, edge_codes(type));
    for (const Scalar b : scalars()) {
      if (is_emulated() && !random.one_in(8)) continue;
      SCOPED_TRACE(value_of(b));
      const Rule rule{random.among(sides), random.among(nan_policies)};
      if (fits(type, b)) {
        EXPECT_TRUE(picks_scalar(x, b, rule, {x.shape()}));
      } else {
        EXPECT_THROW((void)picks_scalar(x, b, rule, {x.shape()}), Error) << oracle::name(type);
      }
    }
  }
}

TEST_P(MinMax, ANanScalarFollowsThePolicy) {
  for (const DType type : float_types()) {
    const Array x = array(type, edge_codes(type));
    for (const Side side : sides) {
      for (const NanPolicy nan : nan_policies)
        EXPECT_TRUE(picks_scalar(x, -NAN, {side, nan}, {x.shape()}));
    }
  }
}

TEST_P(MinMax, ClampRoundsItsBoundsInward) {
  Random random(4);
  for (int round = 0; round < rounds(3000); ++round) {
    const DType type = random.among(ordered_types());
    const auto bound = [&] {
      return random.one_in(5) ? std::nullopt : std::optional(random.among(scalars()));
    };
    const std::optional<Scalar> lo = bound();
    const std::optional<Scalar> hi = bound();
    SCOPED_TRACE(::testing::Message() << oracle::name(type) << " in " << value_of(lo.value_or(NAN))
                                      << " to " << value_of(hi.value_or(NAN)));
    const auto low = oracle::neighbours(type, value_of(lo.value_or(-INFINITY))).above;
    const auto high = oracle::neighbours(type, value_of(hi.value_or(INFINITY))).below;
    const auto nan = NanPolicy(random.between(0, 2));
    const Codes codes = interesting_codes(type);
    const Array x = array(type, nan == NanPolicy::assume_none ? without_nans(type, codes) : codes);
    if (low && high && oracle::value(type, *low) <= oracle::value(type, *high)) {
      ASSERT_TRUE(clamps(x, lo, hi, nan, {x.shape()}));
    } else {
      ASSERT_THROW((void)clamps(x, lo, hi, nan, {x.shape()}), Error);
    }
  }
}

TEST_P(MinMax, ClampToArraysOnEveryTripleOfEdges) {
  for (const DType type : ordered_types()) {
    const Codes codes = edge_codes(type);
    const int64_t count = std::ssize(codes);
    const Array x = array(type, codes);
    const Array lo(backend(), type, {{count, 1}}, codes);
    const Array hi(backend(), type, {{count, 1, 1}}, codes);
    const Layout out{{count, count, count}};
    for (const NanPolicy nan : nan_policies) {
      EXPECT_TRUE(clamps_to_arrays(x, &lo, &hi, nan, out));
      EXPECT_TRUE(clamps_to_arrays(x, &lo, nullptr, nan, out));
      EXPECT_TRUE(clamps_to_arrays(x, nullptr, &hi, nan, out));
      EXPECT_TRUE(clamps_to_arrays(x, nullptr, nullptr, nan, out));
    }
  }
}

TEST_P(MinMax, ClampToArraysLetsTheUpperBoundWinAndMayOverwriteIt) {
  const auto floats = [](std::initializer_list<Real> values) {
    return codes_of(DType::float32, values);
  };
  const Array x = array(DType::float32, floats({0, 5, 9, NAN, 1}));
  const Array lo = array(DType::float32, floats({1, 1, 1, 1, 7}));
  const Array hi = array(DType::float32, floats({6, 6, 6, 6, 3}));
  backend().run([&](const Context& on) { clamp_arrays(on, x.in(), lo.in(), hi.in(), hi.out()); });
  EXPECT_TRUE(hi.holds(floats({1, 5, 6, NAN, 3})));
}

TEST_P(MinMax, ClampToArraysNamesABadBound) {
  const Array x = array(DType::int32, {1, 2, 3});
  const Array out = array(DType::int32, {7, 7, 7});
  const Array too_short = array(DType::int32, {1, 2});
  const Array narrow = array(DType::int16, {1, 2, 3});
  const Input reversed_out{static_cast<int32_t*>(out.data()) + 2, {3}, {-1}};
  const auto expect_refusal = [&](const std::optional<Input>& lo, const std::optional<Input>& hi,
                                  const char* message) {
    const auto call = [&] {
      backend().run([&](const Context& on) { clamp_arrays(on, x.in(), lo, hi, out.out()); });
    };
    EXPECT_THAT(call, ::testing::ThrowsMessage<Error>(::testing::ContainsRegex(message)));
  };
  expect_refusal(too_short.in(), x.in(), "lo has shape .2.");
  expect_refusal(std::nullopt, too_short.in(), "hi has shape .2.");
  expect_refusal(narrow.in(), std::nullopt, "lo is int16");
  expect_refusal(x.in(), narrow.in(), "hi is int16");
  expect_refusal(x.in(), reversed_out, "out.* hi");
  EXPECT_TRUE(out.holds({7, 7, 7}));
}

}  // namespace
}  // namespace nan8::testing
