/// The refusals of fp4, the 32x8 layout, and the options for training.
#include <gmock/gmock.h>

#include <cmath>

#include "nan8/nan8.hpp"

namespace nan8::testing {
namespace {

using enum DType;
constexpr DType fp4 = float4_e2m1fn_x2;
constexpr Block mx{1, 32};
constexpr ScaleLayout tiles = ScaleLayout::tiles_32x8;

#define EXPECT_REFUSED(call, words) \
  EXPECT_THAT([&] { call; }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words)))

class QuantizeErrors : public ::testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(memory, ::testing::Each(1)); }

  /// Each `part` is apart from the others.
  Output at(int part, DType type, const Dims& shape, const Dims& strides = {}) {
    return {memory.data() + 1024 * part, type, shape, strides};
  }
  Input in(int part, DType type, const Dims& shape) {
    return {memory.data() + 1024 * part, type, shape};
  }

  Context on = cpu();
  std::vector<float> memory = std::vector<float>(4096, 1);
  Input x = in(0, float32, {2, 64});
  Output packed = at(1, fp4, {2, 32});
  Output q = at(1, float8_e4m3fn, {2, 64});
  Output out = at(1, float32, {2, 64});
  Output scale = at(2, float8_e8m0fnu, {2, 2});
};

TEST_F(QuantizeErrors, Fp4Shapes) {
  EXPECT_REFUSED(quantize(on, in(0, float32, {2, 63}), mx, packed, scale),
                 "x has shape [2, 63], but float4_e2m1fn_x2 packs two codes in a byte, so the last "
                 "axis must be even");
  EXPECT_REFUSED(quantize(on, in(0, float32, {}), per_tensor, packed, scale),
                 "x has no axes, but fp4 codes are packed along the last");
  EXPECT_REFUSED(quantize(on, x, {32, 1}, packed, scale),
                 "block is (32, 1), but float4_e2m1fn_x2 packs");
  EXPECT_REFUSED(
      quantize(on, x, mx, at(1, fp4, {2, 64}), scale),
      "q has shape [2, 64], but x has [2, 64], which with two codes in a byte needs [2, 32]");
  EXPECT_REFUSED(dequantize(on, in(0, fp4, {2, 64}), 1, out), "two codes in a byte needs [2, 128]");
  EXPECT_REFUSED(dequantize(on, in(0, fp4, {2, 32}), in(2, float32, {2, 3}), mx, out),
                 "in q's shape [2, 32], with two codes in a byte, need [2, 2]");
}

TEST_F(QuantizeErrors, Fp4NeedsAScaleToRecordANanIn) {
  const char* given = "scale is given, but float4_e2m1fn_x2 has no NaN";
  EXPECT_REFUSED(quantize_static(on, x, in(2, float8_e8m0fnu, {2, 2}), mx, packed), given);
  EXPECT_REFUSED(quantize_static(on, x, 1, packed), given);
  EXPECT_REFUSED(fake_quantize_static(on, x, 1, fp4, out), given);
  EXPECT_REFUSED(quantize(on, x, mx, packed, scale, {.overflow = Overflow::nan}),
                 "options->overflow is nan, but float4_e2m1fn_x2 has no NaN");
  EXPECT_REFUSED(cast(on, x, at(1, fp4, {2, 64})), "fp4 has no NaN and needs scales");
  EXPECT_REFUSED(quantize(on, x, mx, packed, at(2, float32, {2, 2})),
                 "scale is float32, but the scales of float4_e2m1fn_x2 are float8_e8m0fnu");
  EXPECT_REFUSED(quantize(on, x, mx, packed, scale, {.bound = 5}),
                 "options->bound is 5, which is not a positive, finite value of float4_e2m1fn_x2");
}

TEST_F(QuantizeErrors, TheLayout32x8) {
  const QuantizeOptions tiled{.scale_layout = tiles};
  const Output padded = at(2, float8_e8m0fnu, {32, 8});
  EXPECT_REFUSED(quantize(on, x, per_token, q, padded, tiled), "needs a block of (1, 32)");
  EXPECT_REFUSED(quantize(on, in(0, float32, {64}), mx, at(1, fp4, {32}), padded, tiled),
                 "x has shape [64], but the 32x8 layout of scales is for matrices");
  EXPECT_REFUSED(quantize(on, x, mx, q, at(2, float32, {32, 8}), tiled),
                 "scale is float32, but the 32x8 layout is for float8_e8m0fnu scales");
  for (const Dims& shape : {Dims{2, 2}, Dims{40, 8}, Dims{32, 16}, Dims{256}, Dims{}}) {
    const char* words = "need [32, 8] in the 32x8 layout, or more rows by a multiple of 32";
    EXPECT_REFUSED(quantize(on, x, mx, q, at(2, float8_e8m0fnu, shape), tiled), words);
    EXPECT_REFUSED(
        dequantize(on, in(0, fp4, {2, 32}), in(2, float8_e8m0fnu, shape), mx, tiles, out), words);
  }
  EXPECT_REFUSED(
      quantize(on, x, mx, q, at(2, float8_e8m0fnu, {32, 8}, {1, 32}), tiled),
      "scale has strides [1, 32], but in the 32x8 layout its last two axes are contiguous");
  EXPECT_REFUSED(quantize(on, x, mx, q, scale, {.scale_layout = ScaleLayout(2)}),
                 "options->scale_layout is 2, which is not one of 0 to 1");
}

TEST_F(QuantizeErrors, FakeQuantize) {
  EXPECT_REFUSED(fake_quantize(on, x, mx, int8, out, scale), "x is float32 and dtype is int8");
  EXPECT_REFUSED(fake_quantize(on, x, mx, fp4, at(1, bfloat16, {2, 64}), scale),
                 "out is bfloat16, but x is float32");
  EXPECT_REFUSED(fake_quantize(on, x, mx, fp4, at(0, float32, {2, 64}), scale), "overlaps x at");
  EXPECT_STREQ(nan8_last_overlapping_input(), "x");
}

TEST_F(QuantizeErrors, OptionsThatAreArrays) {
  const auto with = [&](const QuantizeOptions& options) { quantize(on, x, mx, q, scale, options); };
  EXPECT_REFUSED(with({.amax_out = at(3, float16, {})}),
                 "options->amax_out is float16, but should be float32");
  EXPECT_REFUSED(with({.amax_out = at(3, float32, {2})}),
                 "options->amax_out has shape [2], but should be one value");
  EXPECT_REFUSED(with({.amax_out = at(0, float32, {})}), "overlaps x at");
  EXPECT_REFUSED(with({.amax_out = at(2, float32, {})}), "overlaps scale at");
  EXPECT_REFUSED(with({.amax_limit_array = in(1, float32, {})}),
                 "overlaps options->amax_limit_array at");
  EXPECT_REFUSED(with({.amax_limit = 1, .amax_limit_array = in(3, float32, {})}), "are both set");
  EXPECT_REFUSED(with({.seed = Seed{.array = in(1, int64, {2})}}), "overlaps options->seed at");
  EXPECT_REFUSED(quantize(on, in(0, float64, {2, 64}), mx, q, scale, {.seed = Seed{1}}),
                 "x is float64, but stochastic rounding takes");
}

TEST_F(QuantizeErrors, ScalesThatAreNumbers) {
  for (const double bad : {0.0, -1.0, 1e-39, 1e39, double{NAN}})
    EXPECT_REFUSED(quantize_static(on, x, bad, q), "but a scale is finite and at least 2^-127");
  EXPECT_REFUSED(
      to_fnuz(on, in(0, float8_e5m2, {2}), 2e38, at(1, float8_e5m2fnuz, {2}), at(2, float32, {})),
      "which is too large to double");
  EXPECT_REFUSED(quantize_static(on, x, in(2, float8_e4m3fn, {}), per_tensor, q),
                 "scale is float8_e4m3fn, but scales are");
}

}  // namespace
}  // namespace nan8::testing
