/// quantize, dequantize and to_fnuz.
#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "nan8/rules/scaling.hpp"
#include "tests/support/scaling_samples.hpp"

namespace nan8::testing {
namespace {

using enum DType;

using Key = rules::AmaxKey<nan8::bfloat16>;
static_assert(Key::of(0x8000) == Key::zero && Key::of(0xff7f) == INT16_MAX && Key::of(0x7f80) < 0);
static_assert(rules::float64_to_float32(std::bit_cast<uint64_t>(-0x1p100)) == 0xf1800000);

class Scaled : public ScalingSamples {
 protected:
  /// Each of the three calls once, with any types and options.
  void check_all(const Layout& in, const Block& block, const Layout& out, bool scrambles,
                 Random& random) const {
    const Shape shape = shape_of_scales(in.shape, block);
    const Layout scale_layout{shape, scrambles ? random.strides(shape, false) : Shape{}};
    const nan8_block extents = block.extents.value_or(nan8_block{});
    SCOPED_TRACE(::testing::Message() << in << " block " << extents.rows << 'x' << extents.columns);
    const Recipe recipe = any_recipe(random);
    const Array x = activations(random.among(wide_float_types), in, random);
    const Array scale =
        scales(random.one_in(4) ? float16 : recipe.scale_type, scale_layout, random);
    ASSERT_TRUE(quantizes(x, block, recipe, out, scale_layout.strides));
    ASSERT_TRUE(quantizes(x, scale, block, recipe, out));
    ASSERT_TRUE(dequantizes(array(recipe.format, in, random), scale, block,
                            random.among(wide_float_types), out));
  }
};

NAN8_SUITE(Quantize, Scaled);

TEST_P(Quantize, TheGranularitiesThatFrameworksUse) {
  Random random(30);
  for (const Block& block : {per_tensor, per_token, per_column, Block{1, 128}, Block{128, 1},
                             Block{128, 128}, Block{1, 32}}) {
    for (const Shape& shape : {Shape{2, 130, 256}, Shape{70, 333}}) {
      check_all({shape}, block, {shape}, shape.size() == 2, random);
    }
  }
}

TEST_P(Quantize, RowsAndColumnsOfAnyLength) {
  Random random(31);
  for (const int64_t length : {4096, 5120, 16384, 16385, 140000}) {
    const int64_t count = is_slow() && length > 20000 ? 1 : 3;
    const Shape wide{count, length};
    const Shape tall{length / 8, 8 * count};
    check_all({wide, {length + 16, 1}}, per_token, {wide}, false, random);
    check_all({tall}, per_column, {tall}, false, random);
  }
}

TEST_P(Quantize, ShortTokensOfEveryLength) {
  Random random(42);
  for (int64_t length = 1; length <= 130 && !HasFailure(); length += is_slow() ? 16 : 1) {
    const Shape shape{random.length(is_slow() ? 8 : 50000 / length), length};
    const Layout in{shape, {length + (random.one_in(4) ? 1 : 0), 1}};
    check_all(in, per_token, {shape}, random.one_in(2), random);
  }
}

TEST_P(Quantize, BlocksThatSpanTilesAndThreads) {
  if (is_slow()) GTEST_SKIP() << "too large for a simulated GPU, whose tiles the other tests span";
  Random random(32);
  const Shape shape{900, 700};
  for (const Block& block : {per_tensor, per_column, Block{600, 300}, Block{800, 70}}) {
    check_all({shape, {704, 1}}, block, {shape}, false, random);
  }
  check_all({{3, 200000}}, {2, 70001}, {{3, 200000}}, false, random);
}

TEST_P(Quantize, RandomShapesBlocksAndStrides) {
  Random random(33);
  for (int round = 0; round < rounds(400) && !HasFailure(); ++round) {
    const Shape shape = random.shape(4, random.one_in(10) ? 10 * few_thousand() : few_thousand());
    const Block block = any_block(random);
    if (is_slow() && size_of(shape_of_scales(shape, block)) > 2000) continue;
    check_all({shape, random.strides(shape, true), random.between(0, 1) * random.between(0, 15)},
              block,
              {shape, random.strides(shape, false), random.between(0, 1) * random.between(0, 15)},
              true, random);
  }
}

TEST_P(Quantize, LargeBlocksWithNarrowScales) {
  Random random(36);
  const std::pair<Layout, Block> cases[] = {{{{40001}}, per_tensor},
                                            {{{2, 70001}}, {1, 35000}},
                                            {{{1100, 9}}, per_column},
                                            {{{300, 135}}, {270, 130}},
                                            {{{3, 70, 20}, {2000, 24, 1}}, per_tensor}};
  for (const auto& [in, block] : cases) {
    for (const DType scale_type : {bfloat16, float8_e8m0fnu}) {
      const Layout out{in.shape, random.strides(in.shape, false)};
      EXPECT_TRUE(
          quantizes(activations(float32, in, random), block, {.scale_type = scale_type}, out))
          << in;
    }
  }
}

TEST_P(Quantize, TransposedCodes) {
  Random random(37);
  const Layout rows{{150, 270}};
  const Layout columns{rows.shape, {1, 160}};
  for (const Block& block : {per_token, Block{1, 128}, Block{128, 1}, Block{128, 128},
                             Block{3, 100}, Block{140, 133}, Block{2, 5}}) {
    const Array scale = scales(float32, {shape_of_scales(rows.shape, block)}, random);
    EXPECT_TRUE(quantizes(activations(bfloat16, rows, random), block, {}, columns));
    EXPECT_TRUE(dequantizes(array(float8_e4m3fn, columns, random), scale, block,
                            random.among(wide_float_types), rows));
  }
}

// The simulator's launches are small, so there each of these takes several.
TEST_P(Quantize, LongRowsAndManyPlanes) {
  Random random(38);
  check_all({{150000}}, {1, 100}, {{150000}}, false, random);
  check_all({{150000}}, {1, 140000}, {{150000}}, false, random);
  check_all({{520, 2, 8}}, {2, 4}, {{520, 2, 8}}, false, random);
}

/// Quotients within a few units in the last place of a tie, zeros of both signs, and quotients that
/// barely fit a float. No NaN or Inf is among the inputs, so they meet the fast paths.
TEST_P(Quantize, QuotientsNearTies) {
  Random random(39);
  for (const DType format : fp8_types) {
    const int64_t rows = rounds(200);
    constexpr int64_t columns = 256;
    Codes scale_codes;
    Codes codes;
    for (int64_t row = 0; row < rows; ++row) {
      scale_codes.push_back(random.between(0x18000000, 0x68000000) |
                            (random.one_in(4) ? 0x7ffff0 : 0));
      const Real scale = oracle::value(float32, scale_codes.back());
      for (int64_t i = 0; i < columns; ++i) {
        const int64_t code = random.between(0, 0x7a);
        const Real tie = (oracle::value(format, code) + oracle::value(format, code + 1)) / 2;
        uint64_t x = oracle::nearest(float32, tie * scale) + random.between(-1, 1);
        if (random.one_in(8)) x = random.between(0, 2);
        if (random.one_in(200))
          x = oracle::nearest(float32, std::min<Real>(scale, 1) * 0x1p128L) - 1;
        codes.push_back(x | random.between(0, 1) << 31);
      }
    }
    const Array x(backend(), float32, {{rows, columns}}, codes);
    for (const bool divide : {false, true}) {
      EXPECT_TRUE(quantizes(x, array(float32, scale_codes), per_token,
                            {.format = format, .divide = divide}, {x.shape()}));
    }
  }
}

TEST_P(Quantize, EveryScaleRuleAtEveryExponent) {
  Codes codes;
  for (uint64_t exponent = 0; exponent < 255; ++exponent) {
    for (const uint64_t mantissa : {0x0, 0x1, 0x8000, 0x18000, 0x400000, 0x400001, 0x5fffff,
                                    0x600000, 0x600001, 0x77ffff, 0x780000, 0x7fffff}) {
      codes.push_back(exponent << 23 | mantissa);
    }
  }
  const Array x = array(float32, codes);
  for (const double bound : {448.0, 1.0, 0x1p-9}) {
    for (const auto& [rule, type] : {std::pair{ScaleRule::exact, float32},
                                     {ScaleRule::exact, bfloat16},
                                     {ScaleRule::reciprocal, float32},
                                     {ScaleRule::pow2_ceil, float8_e8m0fnu},
                                     {ScaleRule::pow2_floor, float8_e8m0fnu},
                                     {ScaleRule::pow2_even, float8_e8m0fnu}}) {
      EXPECT_TRUE(
          quantizes(x, {1, 1}, {.scale_type = type, .rule = rule, .bound = bound}, {x.shape()}));
    }
  }
}

TEST_P(Quantize, EdgeValuesInEveryFormatAndPolicy) {
  for (const DType type : wide_float_types) {
    const Array x = array(type, edge_codes(type));
    Codes rows;
    for (int row = 0; row < 3; ++row) rows.insert(rows.end(), x.codes().begin(), x.codes().end());
    const Array repeated(backend(), type, {{3, x.shape()[0]}}, rows);
    const Array scale(backend(), float32, {{3, 1}}, codes_of(float32, {0x1p-127L, 1, FLT_MAX}));
    for (const DType format : fp8_types) {
      for (const Overflow overflow : overflows) {
        const Recipe recipe{.format = format, .bound = 224, .overflow = overflow};
        EXPECT_TRUE(
            quantizes(x, per_tensor, {.format = format, .overflow = overflow}, {x.shape()}));
        EXPECT_TRUE(quantizes(repeated, scale, per_token, recipe, {repeated.shape()}));
      }
    }
  }
}

TEST_P(Quantize, EveryCodeComesBackAtAnyScale) {
  Random random(34);
  Codes steps =
      codes_of(float32, {0x1p-127L, 0x1p-126L, 0x1.002p-16L, 1, 0x1.01p0L, 0x1.24p7L, FLT_MAX});
  for (int i = 0; i < 9; ++i) steps.push_back(random.between(0x30000000, 0x48000000));
  const Array scale(backend(), float32, {{16, 1}}, steps);
  for (const DType format : fp8_types) {
    Codes codes(16 * 256);
    for (size_t i = 0; i < codes.size(); ++i) codes[i] = i % 256;
    const Array q(backend(), format, {{16, 256}}, codes);
    for (const DType type : wide_float_types)
      EXPECT_TRUE(dequantizes(q, scale, per_token, type, {q.shape()}));

    // Alone, a small scale takes a path that needn't saturate.
    const Array row = array(format, every_code(format));
    for (const uint64_t step : steps) {
      for (const DType type : wide_float_types) {
        if (is_emulated() && !random.one_in(16)) continue;
        EXPECT_TRUE(dequantizes(row, array(float32, {step}), per_tensor, type, {row.shape()}));
      }
    }
  }
}

TEST_P(Quantize, TheLargestValueComesBackFinite) {
  for (const DType type : {float32, bfloat16, float16}) {
    for (const DType scale_type : {float32, float8_e8m0fnu}) {
      const uint64_t largest = oracle::code(type, INFINITY) - 1;
      const Array x = array(type, {largest});
      const Array q = array(float8_e4m3fn, {0});
      const Array scale = array(scale_type, {0});
      const Array back = array(type, {0});
      backend().run([&](const Context& on) {
        quantize(on, x.in(), per_token, q.out(), scale.out());
        dequantize(on, q.in(), scale.in(), per_token, back.out());
      });
      EXPECT_TRUE(back.holds({largest}));
    }
  }
}

TEST_P(Quantize, EmptyInputsStillGetUsableScales) {
  for (const Shape& shape : {Shape{0}, Shape{0, 5}, Shape{3, 0}, Shape{0, 2, 2}}) {
    for (const Block& block : {per_tensor, per_token, per_column, Block{2, 2}}) {
      EXPECT_TRUE(quantizes({backend(), bfloat16, {shape}, {}}, block, {}, {shape}));
    }
  }
  EXPECT_TRUE(quantizes({backend(), float32, {{}}, codes_of(float32, {-3})}, per_tensor, {}, {{}}));
}

}  // namespace
}  // namespace nan8::testing
