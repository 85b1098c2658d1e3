/// What training and captured graphs need: stochastic rounding, fake_quantize, amax_out, a limit in
/// the back end's memory, and scales that are numbers.
#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "tests/support/scaling_samples.hpp"

namespace nan8::testing {
namespace {

using enum DType;
constexpr DType fp4 = float4_e2m1fn_x2;
constexpr std::array stochastic_types{float32, float16, bfloat16};

/// One pass and two, whole packs and ragged ends, and both orientations.
const auto& usual_cases() {
  static const std::vector<std::pair<Layout, Block>> cases{{{{3, 7168}}, per_token},
                                                           {{{70, 512}}, {1, 128}},
                                                           {{{2, 9, 330}}, {1, 32}},
                                                           {{{130, 256}}, {128, 128}},
                                                           {{{600, 38}}, per_column},
                                                           {{{90, 140}, {1, 96}}, per_token},
                                                           {{{90, 140}, {1, 90}}, per_tensor},
                                                           {{{200, 6}}, per_token},
                                                           {{{140002}}, per_tensor}};
  return cases;
}

class TrainingChecks : public ScalingSamples {
 protected:
  /// With measured scales and, where the format allows, with given ones.
  void check(DType type, const Layout& in, Block block, const Recipe& recipe, Random& random,
             bool scrambles = false) const {
    if (recipe.format == fp4 && !recipe.is_fake && block.extents && block.extents->columns % 2 == 1)
      ++block.extents->columns;
    const Shape shape = recipe.is_fake ? in.shape : packed_shape(in.shape, recipe.format);
    const Layout out{shape, scrambles ? random.strides(shape, false) : Shape{}};
    const nan8_block extents = block.extents.value_or(nan8_block{});
    SCOPED_TRACE(::testing::Message() << in << " block " << extents.rows << 'x' << extents.columns
                                      << ' ' << oracle::name(recipe.format));
    const Array x = activations(type, in, random);
    EXPECT_TRUE(quantizes(x, block, recipe, out));
    if (recipe.format == fp4) return;
    const Array given = scales(recipe.scale_type, {shape_of_scales(in.shape, block)}, random);
    EXPECT_TRUE(quantizes(x, given, block, recipe, out));
  }

  static Recipe any_format(Random& random) {
    return random.one_in(3) ? any_fp4_recipe(random) : any_recipe(random);
  }
};

NAN8_SUITE(StochasticQuantize, TrainingChecks);
NAN8_SUITE(FakeQuantize, TrainingChecks);
NAN8_SUITE(Training, TrainingChecks);

TEST_P(StochasticQuantize, EachElementGetsItsOwnPieceOfTheDraw) {
  const Array x = array(float32, Codes(8, oracle::code(float32, 4.25)));
  const Array q = expecting(float8_e4m3fn, {0x39, 0x38, 0x39, 0x39, 0x39, 0x38, 0x38, 0x39});
  backend().run(
      [&](const Context& on) { quantize_static(on, x.in(), 4, q.out(), {.seed = Seed{1234}}); });
  EXPECT_TRUE(q.is_as_expected());
}

TEST_P(StochasticQuantize, TheLastBitDecidesAtTheThresholdThatItsNoiseSets) {
  constexpr uint64_t seed = 6;
  for (const auto& [format, smallest] :
       {std::pair(float8_e4m3fn, 0x1p-9L), {float8_e5m2fnuz, 0x1p-17L}, {fp4, 0.5L}}) {
    Codes codes;
    for (int i = 0; i < 32 * 12; ++i) {
      const Real threshold = (i / 32 % 4 + 1 - oracle::noise(seed, 0, i) * 0x1p-16L) * smallest;
      // A 6 in each block gives fp4 the scale 1.
      codes.push_back(i % 32 == 0 ? oracle::code(float32, 6)
                                  : oracle::code(float32, threshold) + i % 3 - 1);
    }
    const Array x = array(float32, codes);
    const Recipe recipe{
        .format = format, .scale_type = format == fp4 ? float8_e8m0fnu : float32, .seed = seed};
    if (format == fp4) {
      EXPECT_TRUE(quantizes(x, {1, 32}, recipe, {packed_shape(x.shape(), fp4)}));
    } else {
      EXPECT_TRUE(
          quantizes(x, array(float32, codes_of(float32, {1})), per_tensor, recipe, {x.shape()}));
    }
  }
}

TEST_P(StochasticQuantize, TheUsualBlocks) {
  Random random(70);
  for (const auto& [in, block] : usual_cases()) {
    for (Recipe recipe : {any_recipe(random), any_fp4_recipe(random)}) {
      recipe.seed = random.bits();
      if (random.one_in(2)) recipe.step = random.bits();
      check(random.among(stochastic_types), in, block, recipe, random);
    }
  }
}

/// The last scale takes finite values beyond float32, and the first takes them below fp8.
TEST_P(StochasticQuantize, EdgeValuesInEveryFormatAndPolicy) {
  Codes row = edge_codes(float32);
  for (const Real value : {450.0L, -470.0L, 244.0L, 59000.0L, 0x1p-10L, -0x1p-18L})
    row.insert(row.end(), 8, oracle::code(float32, value));
  Codes rows;
  for (int i = 0; i < 3; ++i) rows.insert(rows.end(), row.begin(), row.end());
  const Array x(backend(), float32, {{3, std::ssize(row)}}, rows);
  const Array scale = array(float32, codes_of(float32, {FLT_MAX, 1, 0x1p-127L}));
  for (const DType format : fp8_types) {
    for (const Overflow overflow : overflows) {
      EXPECT_TRUE(quantizes(x, scale, per_token,
                            {.format = format, .overflow = overflow, .seed = 5}, {x.shape()}));
    }
  }
}

TEST_P(FakeQuantize, TheUsualBlocks) {
  Random random(71);
  for (const auto& [in, block] : usual_cases()) {
    for (Recipe recipe : {any_recipe(random), any_fp4_recipe(random)}) {
      recipe.is_fake = true;
      check(random.among(wide_float_types), in, block, recipe, random);
    }
  }
}

TEST_P(FakeQuantize, EdgeValuesInEveryFormatAndPolicy) {
  for (const DType type : wide_float_types) {
    const Array x = array(type, edge_codes(type));
    for (const DType format : {float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz, fp4}) {
      for (const Overflow overflow : overflows) {
        if (format == fp4 && overflow == Overflow::nan) continue;
        const Recipe recipe{
            .format = format, .scale_type = float8_e8m0fnu, .overflow = overflow, .is_fake = true};
        EXPECT_TRUE(quantizes(x, {1, 1}, recipe, {x.shape()}));
        if (format == fp4) continue;
        EXPECT_TRUE(quantizes(x, array(float8_e8m0fnu, {126}), per_tensor, recipe, {x.shape()}));
      }
    }
  }
}

/// With no NaN or Inf beside them, the values meet the fast paths.
TEST_P(FakeQuantize, EveryFiniteBfloat16) {
  Codes codes = every_code(bfloat16);
  std::erase_if(codes, [](uint64_t code) { return !std::isfinite(oracle::value(bfloat16, code)); });
  const Array x = array(bfloat16, codes);
  const Array scale = array(float32, codes_of(float32, {0.75}));
  for (const DType format : fp8_types) {
    const Recipe recipe{.format = format, .divide = format == float8_e5m2fnuz, .is_fake = true};
    EXPECT_TRUE(quantizes(x, scale, per_tensor, recipe, {x.shape()}));
  }
  const Recipe limited{
      .format = fp4, .scale_type = float8_e8m0fnu, .amax_limit = 4, .is_fake = true};
  EXPECT_TRUE(quantizes(x, {1, 32}, limited, {x.shape()}));
}

TEST_P(Training, AmaxOutIsRaisedAndNeverLowered) {
  Random random(72);
  for (const auto& [in, block] : usual_cases()) {
    Recipe recipe = any_format(random);
    recipe.amax_so_far = random.among(std::array{0.0, 0.0, -1.0, 1e30});
    check(random.among(wide_float_types), in, block, recipe, random);
  }
  for (const Codes& codes :
       {Codes{}, codes_of(float32, {NAN, -INFINITY}), codes_of(float32, {-5, INFINITY})}) {
    for (const double so_far : {2.0, 7.0, double(INFINITY)}) {
      const Array x = array(float32, codes);
      EXPECT_TRUE(quantizes(x, per_tensor, {.amax_limit = 1, .amax_so_far = so_far}, {x.shape()}));
    }
  }
}

TEST_P(Training, TheLimitMayBeAnArray) {
  Random random(73);
  for (const auto& [in, block] : usual_cases()) {
    Recipe recipe = any_format(random);
    recipe.amax_limit = 0.3;
    recipe.limit_is_array = true;
    check(random.among(wide_float_types), in, block, recipe, random);
  }
}

TEST_P(Training, AnArrayThatIsNoLimitIsRefusedOrIgnored) {
  const Array x = array(float32, codes_of(float32, {896}));
  for (const Real bad : {-1.0L, Real(NAN)}) {
    const Array limit = array(float32, codes_of(float32, {bad}));
    const Array q = array(float8_e4m3fn, {0});
    const Array scale = expecting(float32, codes_of(float32, {2}));
    const auto call = [&] {
      backend().run([&](const Context& on) {
        quantize(on, x.in(), per_token, q.out(), scale.out(), {.amax_limit_array = limit.in()});
      });
    };
    if (backend().is_gpu()) {
      call();
      EXPECT_TRUE(scale.is_as_expected());
    } else {
      EXPECT_THAT(call, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("should be above 0")));
    }
  }
}

TEST_P(Training, AScaleMayBeANumber) {
  Random random(74);
  constexpr ScaleForm form = ScaleForm::number;
  for (const Layout& in : {Layout{{}}, Layout{{5000}}, Layout{{3, 40, 50}, {2100, 1, 41}}}) {
    const Array x = activations(random.among(wide_float_types), in, random);
    const Array scale = scales(float32, {{}}, random);
    Recipe recipe = any_recipe(random);
    recipe.form = form;
    for (const bool is_fake : {false, true}) {
      recipe.is_fake = is_fake;
      EXPECT_TRUE(quantizes(x, scale, per_tensor, recipe, {in.shape}));
    }
    EXPECT_TRUE(dequantizes(array(recipe.format, in, random), scale, per_tensor, x.type(),
                            {in.shape}, form));
  }
  const Array q = array(float8_e4m3fn, every_code(float8_e4m3fn));
  const Array packed = array(fp4, every_code(fp4));
  for (const Real value : {0.0L, -2.5L, 0x1p-140L, Real(INFINITY), Real(NAN)}) {
    const Array scale = array(float32, codes_of(float32, {value}));
    EXPECT_TRUE(dequantizes(packed, scale, per_tensor, bfloat16, {{512}}, form));
    EXPECT_TRUE(converts_to_fnuz(q, scale, form));
  }
}

TEST_P(Training, ANumberIsWrittenOutAsItWasUsed) {
  const Array x = array(float32, codes_of(float32, {0.75}));
  const Array q = expecting(float8_e4m3fn, codes_of(float8_e4m3fn, {7.5}));
  const Array used = expecting(float32, {0x3dcccccd});
  backend().run([&](const Context& on) {
    detail::call(nan8_quantize_scalar, on, x.in(), Scalar(0.1), q.out(), used.out(),
                 QuantizeOptions{});
  });
  EXPECT_TRUE(q.is_as_expected());
  EXPECT_TRUE(used.is_as_expected());
}

TEST_P(Training, AnyOptionsTogetherInAnyLayout) {
  Random random(75);
  for (int round = 0; round < rounds(200) && !HasFailure(); ++round) {
    Recipe recipe = any_format(random);
    recipe.is_fake = random.one_in(2);
    recipe.limit_is_array = random.one_in(2);
    if (random.one_in(2)) recipe.seed = random.bits();
    if (random.one_in(2)) recipe.step = random.bits();
    if (random.one_in(2)) recipe.amax_so_far = 0;
    Shape shape = random.shape(4, random.one_in(10) ? 5 * few_thousand() : few_thousand() / 2);
    if (recipe.format == fp4 && !recipe.is_fake) shape.back() += shape.back() % 2;
    const Block block = any_block(random);
    if (is_slow() && size_of(shape_of_scales(shape, block)) > 2000) continue;
    SCOPED_TRACE(round);
    check(recipe.seed ? random.among(stochastic_types) : random.among(wide_float_types),
          {shape, random.strides(shape, true), random.between(0, 1) * random.between(0, 15)}, block,
          recipe, random, true);
  }
}

}  // namespace
}  // namespace nan8::testing
