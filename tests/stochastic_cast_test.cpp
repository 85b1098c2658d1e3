#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/support/elementwise_checks.hpp"

namespace nan8::testing {
namespace {

constexpr DType f32 = DType::float32;
constexpr DType f16 = DType::float16;
constexpr DType bf16 = DType::bfloat16;
constexpr DType e4m3fn = DType::float8_e4m3fn;

constexpr std::array sources{f32, f16, bf16};
constexpr std::array narrow_types{
    e4m3fn, DType::float8_e5m2, DType::float8_e4m3fnuz, DType::float8_e5m2fnuz, f16, bf16};

class StochasticChecks : public ElementwiseChecks {
 protected:
  /// Expects a refusal with these words, and an output that hasn't changed.
  void expect_refusal(const Array& x, const Array& out, const Input& seed,
                      const char* words) const {
    backend().run([&](const Context& on) {
      EXPECT_THAT([&] { cast(on, x.in(), out.out(), {.seed = Seed{.array = seed}}); },
                  ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words)));
    });
    EXPECT_TRUE(out.holds(out.codes()));
  }
};

NAN8_SUITE(StochasticCast, StochasticChecks);

// The generator's known answer for a key and a counter of zero.
TEST(Noise, TheOracleIsPhilox) {
  const uint16_t expected[] = {0xe8d5, 0x6627, 0xc58d, 0xe169, 0xac4c, 0xbc57, 0xdbd8, 0x9b00};
  for (int i = 0; i < 8; ++i) EXPECT_EQ(oracle::noise(0, 0, i), expected[i]) << i;
}

TEST_P(StochasticCast, EachElementGetsItsOwnPieceOfADraw) {
  const Array x = array(f32, Codes(8, oracle::code(f32, 1.0625)));
  const Array out = expecting(e4m3fn, {0x39, 0x38, 0x39, 0x39, 0x39, 0x38, 0x38, 0x39});
  backend().run([&](const Context& on) { cast(on, x.in(), out.out(), {.seed = Seed{1234}}); });
  EXPECT_TRUE(out.is_as_expected());
}

TEST_P(StochasticCast, Every16BitCode) {
  Random random(50);
  for (const DType from : {f16, bf16}) {
    const Array x = array(from, every_code(from));
    for (const DType to : narrow_types) {
      EXPECT_TRUE(casts_stochastically(x, to, random.among(overflows), {x.shape()}, random.bits()));
    }
  }
}

// Each element is the least that its own noise takes up, or a float32 next to that. So all 16 bits
// of the noise, and of the fraction, decide some result.
TEST_P(StochasticCast, AtTheThresholdOfEachElementsNoise) {
  Random random(51);
  for (const DType to : narrow_types) {
    const uint64_t seed = random.bits();
    const auto largest = int64_t(largest_code(to));
    Codes codes(6000);
    for (size_t i = 0; i < codes.size(); ++i) {
      const int64_t below = random.one_in(8) ? largest : random.length(largest) - 1;
      const int64_t step = std::min(below, largest - 1);
      const Real gap = oracle::value(to, step + 1) - oracle::value(to, step);
      const Real least = oracle::value(to, below) + gap * (1 - oracle::noise(seed, 0, i) / 0x1p16L);
      codes[i] = oracle::code(f32, random.one_in(2) ? least : -least) + random.between(-1, 1);
    }
    const Array x = array(f32, codes);
    for (const Overflow overflow : overflows) {
      EXPECT_TRUE(casts_stochastically(x, to, overflow, {x.shape()}, seed));
    }
  }
}

TEST_P(StochasticCast, SpecialValuesUnderEveryPolicy) {
  Random random(52);
  for (const DType from : sources) {
    Codes codes = random.codes(from, 300);
    for (int i = 0; i < 9; ++i) std::ranges::copy(edge_codes(from), std::back_inserter(codes));
    const Array x = array(from, codes);
    for (const DType to : float_types()) {
      for (const Overflow overflow : overflows) {
        EXPECT_TRUE(casts_stochastically(x, to, overflow, {x.shape()}, random.bits()));
      }
    }
  }
}

// Counts without the oracle's rule: three eighths of the way up, three in eight should go up.
TEST_P(StochasticCast, IsUnbiasedAmongSubnormalsToo) {
  constexpr int64_t count = 1 << 14;
  const Real five_deviations = 5 * std::sqrt(count * 0.375L * 0.625L);
  for (const DType to : narrow_types) {
    for (const uint64_t below : {uint64_t{0}, uint64_t{1}, uint64_t{2}, oracle::code(to, 1)}) {
      const Real low = oracle::value(to, below);
      const Real between = low + 0.375L * (oracle::value(to, below + 1) - low);
      const Array x = array(f32, Codes(count, oracle::code(f32, between)));
      const int bytes = oracle::bytes(to);
      const Memory out = backend().allocate(count * bytes);
      backend().run([&](const Context& on) {
        cast(on, x.in(), {out.get(), to, {count}}, {.seed = Seed{below + 7}});
      });
      std::vector<uint8_t> written(count * bytes);
      backend().copy(written.data(), out.get(), written.size());
      int64_t raised = 0;
      for (int64_t i = 0; i < count; ++i) raised += uint8_t(written[i * bytes] - below);
      EXPECT_NEAR(double(raised), 0.375 * count, double(five_deviations))
          << oracle::name(to) << " above code " << below;
    }
  }
}

TEST_P(StochasticCast, ASeedAndAStepInAnArray) {
  Random random(53);
  const Array x = array(f32, Codes(500, oracle::code(f32, 1.0625)));
  for (const int64_t stride : {1, -3, 0}) {
    const Array words(backend(), DType::int64, {{2}, {stride}}, {random.bits(), random.bits()});
    EXPECT_TRUE(casts_stochastically(x, e4m3fn, Overflow::saturate, {x.shape()}, 5, &words));
  }
}

// Every element lies midway, so that the wrong noise shows in half of them.
TEST_P(StochasticCast, NoiseFollowsThePositionInAnyLayout) {
  Random random(54);
  const auto agrees = [&](const Layout& in, const Layout& out) {
    const DType from = random.among(sources);
    const Array x(backend(), from, in, Codes(size_of(in.shape), oracle::code(from, 1.0625)));
    return casts_stochastically(x, e4m3fn, Overflow::saturate, out, random.bits())
           << " " << in << " to " << out;
  };
  for (int round = 0; round < rounds(400); ++round) {
    const Shape shape = random.shape(round % 8 == 0 ? NAN8_MAX_RANK : 3, 4000);
    ASSERT_TRUE(agrees({shape, random.strides(shape, true), random.between(0, 9)},
                       {shape, random.strides(shape, false), random.between(0, 9)}));
  }
  // Enough for several threads, or for several launches in the simulator.
  const Shape shape{is_slow() ? 41 : 301, 1999};
  const Layout transposed{shape, {1, shape[0]}};
  ASSERT_TRUE(agrees({shape}, {shape}));
  ASSERT_TRUE(agrees({shape, {-8000, 1}}, {shape}));
  ASSERT_TRUE(agrees(transposed, transposed));
  ASSERT_TRUE(agrees({{1999}}, {shape}));
  ASSERT_TRUE(agrees({{20, 50, 3}, {400, 4, 1}}, {{20, 50, 3}}));
  ASSERT_TRUE(agrees({{}}, {{}}));
  ASSERT_TRUE(agrees({{3, 0}}, {{3, 0}}));
}

TEST_P(StochasticCast, InPlace) {
  Random random(55);
  const Array x = array(f16, {{7, 1001}, {1003, 1}}, random);
  Codes expected = x.codes();
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] = oracle::cast(bf16, f16, expected[i], Overflow::saturate, oracle::noise(3, 0, i));
  }
  backend().run([&](const Context& on) {
    cast(on, x.in(), {x.data(), bf16, x.shape(), {1003, 1}}, {.seed = Seed{3}});
  });
  EXPECT_TRUE(x.holds(expected));
}

TEST_P(StochasticCast, BadArgumentsAreRefused) {
  const Array x = array(f32, Codes(16, 0));
  const Array out = array(bf16, Codes(16, 1));
  const Array words = array(DType::int64, {1, 2});
  for (const DType from : {DType::float64, DType::float8_e5m2, DType::float8_e8m0fnu}) {
    expect_refusal(array(from, Codes(16, 0)), out, words.in(),
                   "but stochastic rounding takes float32, float16 or bfloat16");
  }
  expect_refusal(x, out, array(DType::int32, {1, 2}).in(),
                 "is an array of int32, but should be of int64");
  expect_refusal(x, out, array(DType::int64, {1}).in(), "has shape [1], but should have [2]");
  expect_refusal(x, out, {out.data(), DType::int64, {2}}, "overlaps options->seed");
}

}  // namespace
}  // namespace nan8::testing
