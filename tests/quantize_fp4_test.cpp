/// MXFP4, and scales in the 32x8 layout.
#include <cmath>

#include "tests/support/scaling_samples.hpp"

namespace nan8::testing {
namespace {

using enum DType;
constexpr DType fp4 = float4_e2m1fn_x2;
constexpr Block mx{1, 32};
constexpr Recipe mxfp4{.format = fp4, .scale_type = float8_e8m0fnu};

class Fp4Checks : public ScalingSamples {
 protected:
  /// Whether one block, which is `values` and then zeros, gives this scale and these first bytes.
  AssertionResult gives(std::initializer_list<Real> values, const QuantizeOptions& options,
                        uint64_t scale_code, Codes bytes) const {
    Codes codes;
    for (const Real value : values) codes.push_back(oracle::nearest(float32, value));
    codes.resize(32);
    bytes.resize(16);
    const Array x = array(float32, codes);
    const Array q = expecting(fp4, bytes);
    const Array scale = expecting(float8_e8m0fnu, {scale_code});
    backend().run(
        [&](const Context& on) { quantize(on, x.in(), mx, q.out(), scale.out(), options); });
    const AssertionResult result = scale.is_as_expected();
    return result ? q.is_as_expected() : result;
  }

  /// Rows of a 16-bit type that all get the scale of `scale_code`: the limit lowers the greater
  /// scales to it, and `min_scale` raises the lesser.
  void check_under_scale(const Array& x, int scale_code) const {
    Recipe recipe = mxfp4;
    recipe.min_scale = std::ldexp(1.0, scale_code - 127);
    recipe.amax_limit = recipe.min_scale;
    recipe.overflow = scale_code % 2 == 0 ? Overflow::saturate_inf : Overflow::saturate;
    EXPECT_TRUE(quantizes(x, mx, recipe, {packed_shape(x.shape(), fp4)})) << scale_code;
  }
};

NAN8_SUITE(Fp4, Fp4Checks);
NAN8_SUITE(SlowFp4, Fp4Checks);
NAN8_SUITE(Layout32x8, Fp4Checks);

TEST_P(Fp4, TiesGoToTheEvenCode) {
  EXPECT_TRUE(gives({0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6}, {}, 0x7f, {0x20, 0x42, 0x64, 0x76}));
  EXPECT_TRUE(gives({-0.25, -0.75, -0.0, -6}, {}, 0x7f, {0xa8, 0xf8}));
}

TEST_P(Fp4, TheRulesThatLibrariesConfuse) {
  using enum ScaleRule;
  EXPECT_TRUE(gives({1.6}, {pow2_floor}, 0x7d, {7}));
  EXPECT_TRUE(gives({1.75}, {pow2_floor}, 0x7d, {7}));
  EXPECT_TRUE(gives({1.6}, {pow2_ceil}, 0x7e, {5}));
  EXPECT_TRUE(gives({1.75}, {pow2_ceil}, 0x7e, {6}));
  for (const ScaleRule rule : {pow2_even, by_scale_type}) {
    EXPECT_TRUE(gives({1.6}, {rule}, 0x7d, {7}));
    EXPECT_TRUE(gives({1.75}, {rule}, 0x7e, {6}));
  }
}

TEST_P(Fp4, ANanStaysVisibleInItsScale) {
  const QuantizeOptions saturating{.overflow = Overflow::saturate_inf};
  EXPECT_TRUE(gives({}, {}, 0x00, {}));
  EXPECT_TRUE(gives({-1, NAN, 4}, {}, 0xff, {}));
  EXPECT_TRUE(gives({-1, NAN, 4}, saturating, 0xff, {}));
  EXPECT_TRUE(gives({-1, -INFINITY, 4}, {}, 0xff, {}));
  EXPECT_TRUE(gives({-1, -INFINITY, 4}, saturating, 0x7f, {0xfa, 0x06}));
}

/// The larger blocks are measured in pieces, of which one has the NaN.
TEST_P(Fp4, ANanOrInfSpoilsItsOwnBlockAlone) {
  Random random(60);
  const std::pair<Shape, Block> cases[] = {{{9, 256}, mx},
                                           {{5, 70}, mx},
                                           {{70, 40}, {32, 16}},
                                           {{2, 140000}, per_token},
                                           {{600, 260}, per_tensor}};
  for (const auto& [shape, block] : cases) {
    for (const Overflow overflow : {Overflow::saturate, Overflow::saturate_inf}) {
      const DType type = random.among(wide_float_types);
      Codes codes(size_of(shape), oracle::code(type, -3));
      codes[random.between(0, size_of(shape) / 2 - 1)] = oracle::code(type, INFINITY) + 1;
      codes.back() = oracle::code(type, -INFINITY);
      Recipe recipe = mxfp4;
      recipe.overflow = overflow;
      EXPECT_TRUE(
          quantizes({backend(), type, {shape}, codes}, block, recipe, {packed_shape(shape, fp4)}));
    }
  }
}

TEST_P(Fp4, TheShapesOfModels) {
  Random random(61);
  for (const Shape& shape : {Shape{1, 7168}, Shape{2, 67, 1024}, Shape{300, 32}, Shape{33, 2880}}) {
    const Layout packed{packed_shape(shape, fp4)};
    for (const DType type : {bfloat16, random.among(wide_float_types)}) {
      EXPECT_TRUE(quantizes(activations(type, {shape}, random), mx, mxfp4, packed));
      EXPECT_TRUE(dequantizes(array(fp4, packed, random),
                              scales(float8_e8m0fnu, {shape_of_scales(shape, mx)}, random), mx,
                              type, {shape}));
    }
  }
}

TEST_P(Fp4, RandomShapesBlocksAndStrides) {
  Random random(62);
  for (int round = 0; round < rounds(200) && !HasFailure(); ++round) {
    const Shape bytes =
        random.shape(4, random.one_in(10) ? 5 * few_thousand() : few_thousand() / 2);
    Shape shape = bytes;
    shape.back() *= 2;
    Block block = any_block(random);
    if (is_slow() && size_of(shape_of_scales(shape, block)) > 2000) continue;
    const auto layout = [&](const Shape& of, bool may_repeat) {
      return Layout{of, random.strides(of, may_repeat),
                    random.between(0, 1) * random.between(0, 15)};
    };
    const DType scale_type =
        random.among(std::array{float32, float16, float8_e8m0fnu, float8_e4m3fn});
    SCOPED_TRACE(round);
    EXPECT_TRUE(dequantizes(array(fp4, layout(bytes, true), random),
                            array(scale_type, layout(shape_of_scales(shape, block), true), random),
                            block, random.among(wide_float_types), layout(shape, false)));

    if (block.extents && block.extents->columns % 2 == 1) ++block.extents->columns;
    EXPECT_TRUE(quantizes(activations(random.among(wide_float_types), layout(shape, true), random),
                          block, any_fp4_recipe(random), layout(bytes, false),
                          random.strides(shape_of_scales(shape, block), false)));
  }
}

TEST_P(Fp4, TransposedInputsAndCodes) {
  Random random(63);
  const Layout rows{{150, 288}};
  const Layout columns{rows.shape, {1, 160}};
  const Array scale = scales(float8_e8m0fnu, {shape_of_scales(rows.shape, mx)}, random);
  for (const Layout& codes : {Layout{{150, 144}}, Layout{{150, 144}, {1, 160}}}) {
    for (const Layout& wide : {rows, columns}) {
      EXPECT_TRUE(quantizes(activations(bfloat16, wide, random), mx, mxfp4, codes));
      EXPECT_TRUE(dequantizes(array(fp4, codes, random), scale, mx, bfloat16, wide));
    }
  }
}

TEST_P(Fp4, ABlockMayStartInTheMiddleOfAByte) {
  Random random(64);
  const Shape shape{1, 140000};  // two launches in the simulator
  const Array q = array(fp4, {packed_shape(shape, fp4)}, random);
  for (const Block& block : {Block{1, 16385}, Block{1, 333}}) {
    EXPECT_TRUE(dequantizes(q, scales(float32, {shape_of_scales(shape, block)}, random), block,
                            bfloat16, {shape}));
  }
}

/// NVFP4 has e4m3fn scales for blocks of 16.
TEST_P(Fp4, EveryCodeComesBackAtEveryScaleOfAByte) {
  Codes bytes(256 * 8);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = 0x10 + i % 8 * 0x22;
  const Array q = array(fp4, bytes);
  for (const DType scale_type : {float8_e8m0fnu, float8_e4m3fn}) {
    for (const DType type : wide_float_types)
      EXPECT_TRUE(
          dequantizes(q, array(scale_type, every_code(scale_type)), {1, 16}, type, {{4096}}));
  }
}

TEST_P(Fp4, Every16BitInputUnderSomeScales) {
  for (const DType type : {bfloat16, float16}) {
    const Array x = array(type, every_code(type));
    EXPECT_TRUE(quantizes(x, mx, mxfp4, {packed_shape(x.shape(), fp4)}));
    for (const int scale_code : {0, 104, 127, 254}) check_under_scale(x, scale_code);
  }
}

TEST_P(SlowFp4, Every16BitInputUnderEveryScale) {
  for (const DType type : {bfloat16, float16}) {
    const Array x = array(type, every_code(type));
    for (int scale_code = 0; scale_code < 255 && !HasFailure(); scale_code += is_slow() ? 5 : 1)
      check_under_scale(x, scale_code);
  }
}

TEST_P(Fp4, EmptyInputs) {
  for (const Shape& shape : {Shape{0}, Shape{0, 6}, Shape{3, 0}}) {
    const Layout packed{packed_shape(shape, fp4)};
    for (const Block& block : {per_tensor, per_token, mx}) {
      const Shape of_scales = shape_of_scales(shape, block);
      const Array scale(backend(), float32, {of_scales}, Codes(size_of(of_scales)));
      EXPECT_TRUE(quantizes({backend(), float16, {shape}, {}}, block, mxfp4, packed));
      EXPECT_TRUE(dequantizes({backend(), fp4, packed, {}}, scale, block, float16, {shape}));
    }
  }
}

TEST_P(Layout32x8, EachScaleIsWhereTheHeaderSays) {
  constexpr int64_t rows = 40;
  constexpr int64_t blocks = 11;
  Codes codes(rows * blocks * 32);
  Codes expected(64 * 16);
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < blocks; ++c) {
      const int64_t code = 1 + (r * blocks + c) % 251;
      codes[(r * blocks + c) * 32] = oracle::code(bfloat16, std::ldexp(Real{4}, int(code) - 127));
      expected[r / 32 * 32 * 16 + c / 8 * 256 + c % 4 * 64 + r % 16 * 4 + c / 4 % 2 * 2 +
               r / 16 % 2] = code;
    }
  }
  const Array x(backend(), bfloat16, {{rows, blocks * 32}}, codes);
  const Array q(backend(), fp4, {{rows, blocks * 16}}, Codes(codes.size() / 2));
  const Array scale = Array::expecting(backend(), float8_e8m0fnu, {{64, 16}}, expected);
  backend().run([&](const Context& on) {
    quantize(on, x.in(), mx, q.out(), scale.out(), {.scale_layout = ScaleLayout::tiles_32x8});
  });
  EXPECT_TRUE(scale.is_as_expected());
}

TEST_P(Layout32x8, AnyMatrixWithAnyPadding) {
  Random random(65);
  constexpr ScaleForm form = ScaleForm::tiles_32x8;
  for (const Shape& shape :
       {Shape{1, 2}, Shape{1, 7168}, Shape{64, 512}, Shape{70, 32}, Shape{35, 1000},
        Shape{3, 17, 96}, Shape{2, 40000}, Shape{0, 64}, Shape{5, 0}}) {
    for (const DType format : {fp4, float8_e4m3fn}) {
      const auto strided = [&](const Shape& of) {
        return Layout{of, random.one_in(3) ? random.strides(of, false) : Shape{}};
      };
      const Array x = activations(random.among(wide_float_types), strided(shape), random);
      const Layout codes = strided(packed_shape(shape, format));
      const Recipe recipe{.format = format,
                          .scale_type = float8_e8m0fnu,
                          .min_scale = 0x1p-100,
                          .form = form,
                          .spare_rows = random.one_in(2) ? 0 : 224};
      Shape padded = shape_of_scales(shape, mx, form);
      padded.end()[-2] += recipe.spare_rows;
      const Array given = scales(float8_e8m0fnu, {padded}, random);
      SCOPED_TRACE(codes);
      EXPECT_TRUE(quantizes(x, mx, recipe, codes));
      EXPECT_TRUE(
          dequantizes(array(format, codes, random), given, mx, x.type(), strided(shape), form));
      if (format == fp4) continue;
      EXPECT_TRUE(quantizes(x, given, mx, recipe, codes));
    }
  }
}

}  // namespace
}  // namespace nan8::testing
