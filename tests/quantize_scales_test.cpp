/// Scales as checkpoints store them: their types, shapes and values.
#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

using enum DType;
constexpr std::array given_types{float32, bfloat16, float16, float8_e8m0fnu};

auto is_refused_with(const char* words) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words));
}

class StoredScales : public Checks {
 protected:
  Array of(DType type, const Shape& shape, std::initializer_list<Real> values) const {
    Codes codes;
    for (const Real value : values) codes.push_back(oracle::scale_code(type, value));
    return {backend(), type, {shape}, codes};
  }

  AssertionResult gives(const Array& q, const Array& scale, const Block& block,
                        std::initializer_list<Real> values) const {
    const Array out = Array::expecting(backend(), float32, {q.shape()}, codes_of(float32, values));
    backend().run([&](const Context& on) { dequantize(on, q.in(), scale.in(), block, out.out()); });
    return out.is_as_expected();
  }

  /// Both signs of zero, the subnormals, 1, the largest values, Inf and NaN.
  static Codes odd_scales(DType type) {
    return type == float8_e8m0fnu ? Codes{0, 1, 127, 253, 254, 255} : edge_codes(type);
  }
};

NAN8_SUITE(Scales, StoredScales);

TEST_P(Scales, AsCheckpointsHoldThem) {
  const Array q = of(float8_e4m3fn, {2, 2}, {1, 2, 3, 4});
  EXPECT_TRUE(gives(q, of(bfloat16, {1, 1}, {0.5}), {128, 128}, {0.5, 1, 1.5, 2}));
  EXPECT_TRUE(gives(q, {backend(), float8_e8m0fnu, {{2, 1}}, {126, 128}}, {1, 32}, {0.5, 1, 6, 8}));
  EXPECT_TRUE(gives(q, of(float16, {2}, {0.5, 2}), per_token, {0.5, 1, 6, 8}));
  EXPECT_TRUE(gives(of(float8_e4m3fn, {2, 2, 1}, {1, 1, 1, 1}), of(float32, {1, 2, 1}, {2, 3}),
                    per_token, {2, 3, 2, 3}));
  EXPECT_TRUE(
      gives(of(float8_e4m3fn, {2, 1}, {1, 0}), of(float32, {2, 1}, {2, 0}), per_token, {2, 0}));
  EXPECT_TRUE(
      gives(q, {backend(), float8_e8m0fnu, {{2, 1}}, {0x7f, 0xff}}, {1, 32}, {1, 2, NAN, NAN}));
}

TEST_P(Scales, EveryAcceptedShape) {
  Random random(50);
  const Shape shape{3, 1, 5, 40};
  const Array x = array(bfloat16, {shape}, random);
  const Array q = array(float8_e4m3fn, {shape}, random);
  for (const Block& block : {per_token, per_column, Block{2, 16}, Block{-1, -1}, Block{1, 1}}) {
    const Shape own = shape_of_scales(shape, block);
    std::vector<Shape> shapes{{}, {1}, own};
    std::erase(shapes.back(), 1);
    for (int kept = 1; kept < 8; ++kept)
      shapes.push_back({kept & 1 ? own[0] : 1, 1, kept & 2 ? own[2] : 1, kept & 4 ? own[3] : 1});
    for (const Shape& given : shapes) {
      const DType type = random.among(given_types);
      Codes codes(size_of(given));
      for (uint64_t& code : codes)
        code = oracle::scale_code(type, std::ldexp(Real{1}, int(random.between(-14, 14))));
      const Array scale(backend(), type, {given, random.strides(given, false)}, codes);
      SCOPED_TRACE(Layout{given});
      EXPECT_TRUE(dequantizes(q, scale, block, float32, {shape}));
      EXPECT_TRUE(quantizes(x, scale, block, {}, {shape}));
    }
  }
}

TEST_P(Scales, OtherShapesAreRefused) {
  Random random(51);
  const Array q = array(float8_e4m3fn, {{2, 3, 8}}, random);
  const Array out = array(float32, {q.shape()}, random);
  for (const Shape& shape : {Shape{2}, Shape{6}, Shape{3, 1}, Shape{3, 2}, Shape{2, 3, 8},
                             Shape{1, 2, 3}, Shape{1, 2, 3, 1}, Shape{0}}) {
    const Array scale = array(float32, {shape}, random);
    EXPECT_THAT(
        [&] {
          backend().run(
              [&](const Context& on) { dequantize(on, q.in(), scale.in(), per_token, out.out()); });
        },
        is_refused_with("need [2, 3, 1], or that shape with some axes 1"));
  }
  const auto writing = [&](DType type, const Shape& shape, ScaleRule rule) {
    return [&, type, shape, rule] {
      const Array scale(backend(), type, {shape}, Codes(size_of(shape)));
      backend().run([&](const Context& on) {
        quantize(on, out.in(), per_token, q.out(), scale.out(), {rule});
      });
    };
  };
  EXPECT_THAT(writing(float32, {1, 3, 1}, {}), is_refused_with("need [2, 3, 1]"));
  EXPECT_THAT(writing(float16, {2, 3, 1}, {}),
              is_refused_with("is float16, but scales are written"));
  EXPECT_THAT(writing(float8_e8m0fnu, {2, 3, 1}, ScaleRule::reciprocal),
              is_refused_with("reciprocal, but scale is float8_e8m0fnu"));
}

TEST_P(Scales, ABlockMayBeLargerThanAnyTensor) {
  Random random(52);
  const Array x = array(float32, {{3, 20}}, random);
  for (const Block& block : {Block{1, INT64_MAX}, Block{INT64_MAX, 8}, Block{INT64_MAX, INT64_MAX}})
    EXPECT_TRUE(quantizes(x, block, {}, {x.shape()}));
}

TEST_P(Scales, DequantizeTakesAnyValue) {
  Random random(53);
  for (const DType scale_type : given_types) {
    const Codes scales = odd_scales(scale_type);
    for (const DType format : fp8_types) {
      const Codes row = edge_codes(format);
      Codes rows;
      for (size_t i = 0; i < scales.size(); ++i) rows.insert(rows.end(), row.begin(), row.end());
      const Array q(backend(), format, {{std::ssize(scales), std::ssize(row)}}, rows);
      for (const DType to : wide_float_types)
        EXPECT_TRUE(dequantizes(q, array(scale_type, scales), per_token, to, {q.shape()}));
    }

    // With no other scale in its tile, each has to leave the fast path by itself.
    const Array q = array(float8_e5m2, edge_codes(float8_e5m2));
    for (const uint64_t scale : scales) {
      EXPECT_TRUE(dequantizes(q, array(scale_type, {scale}), per_tensor,
                              random.among(wide_float_types), {q.shape()}));
    }
  }
}

TEST_P(Scales, QuantizeRefusesBadOnesOrGivesNan) {
  Random random(35);
  const Array x = array(bfloat16, {{2, 40}}, random);
  const std::pair<DType, uint64_t> bad_scales[] = {
      {float32, 0},          {float32, 0x003fffff}, {float32, 0xbf800000}, {float32, 0x7f800000},
      {float32, 0xffc00001}, {bfloat16, 0x003f},    {float16, 0x7c00},     {float8_e8m0fnu, 0xff}};
  for (const auto& [type, code] : bad_scales) {
    const Array scale(backend(), type, {{2, 1}}, {oracle::scale_code(type, 2), code});
    for (const bool divide : {false, true}) {
      const Recipe recipe{.format = random.among(fp8_types), .divide = divide};
      const auto call = [&] { return quantizes(x, scale, per_token, recipe, {x.shape()}); };
      if (backend().is_gpu()) {
        EXPECT_TRUE(call());
      } else {
        EXPECT_THAT(call, is_refused_with("position 1, but a scale is finite and at least 2^-127"));
      }
    }
  }
}

TEST_P(Scales, Bfloat16OnesAreRoundedBeforeTheCodes) {
  // The scale 1 + 2^-8 is a tie, and rounds to 1. Unrounded, it would take 17.03125 below 17,
  // to 16.
  const Array x = of(float32, {2}, {449.75, 17.03125});
  const Array q = expecting(float8_e4m3fn, codes_of(float8_e4m3fn, {448, 18}));
  const Array scale = expecting(bfloat16, codes_of(bfloat16, {1}));
  backend().run([&](const Context& on) { quantize(on, x.in(), per_token, q.out(), scale.out()); });
  EXPECT_TRUE(scale.is_as_expected());
  EXPECT_TRUE(q.is_as_expected());
}

TEST_P(Scales, TheReciprocalOfEveryBound) {
  const Array x = of(float32, {3, 1}, {1, 3, 0x1.234568p9L});
  for (uint64_t code = 1; code <= 0x7e; code += is_slow() ? 5 : 1) {
    const Recipe recipe{.rule = ScaleRule::reciprocal,
                        .bound = double(oracle::value(float8_e4m3fn, code))};
    EXPECT_TRUE(quantizes(x, per_token, recipe, {x.shape()}));
  }
}

TEST_P(Scales, ToFnuzRefusesOnlyWhatCannotBeDoubled) {
  for (const DType type : given_types) {
    Codes fine;
    for (const uint64_t code : odd_scales(type)) {
      const bool overflows =
          std::isfinite(oracle::scale_value(type, code)) &&
          std::isnan(oracle::scale_value(type, oracle::doubled_scale(type, code)));
      if (backend().is_gpu() || !overflows) {
        fine.push_back(code);
      } else {
        EXPECT_THAT([&] { return converts_to_fnuz(array(float8_e5m2, {1}), array(type, {code})); },
                    is_refused_with("which is too large to double"));
      }
    }
    for (const DType format : {float8_e4m3fn, float8_e5m2})
      EXPECT_TRUE(converts_to_fnuz(array(format, every_code(format)), array(type, fine)));
  }
}

TEST_P(Scales, TheWayBackFromFnuzIsExact) {
  for (const auto& formats :
       {std::pair{float8_e4m3fn, float8_e4m3fnuz}, {float8_e5m2, float8_e5m2fnuz}}) {
    const DType ocp = formats.first;
    Codes expected = every_code(ocp);
    for (uint64_t& code : expected) {
      const Real value = oracle::value(ocp, code);
      if (!std::isfinite(value)) code = oracle::code(ocp, Real(NAN));
      if (value == 0) code = 0;
    }
    const Array q = array(ocp, every_code(ocp));
    const Array fnuz = array(formats.second, Codes(256));
    const Array values = array(float32, Codes(256));
    const Array half = of(float32, {1}, {0.5});
    const Array doubled = array(float32, {0});
    const Array back = expecting(ocp, expected);
    backend().run([&](const Context& on) {
      to_fnuz(on, q.in(), half.in(), fnuz.out(), doubled.out());
      cast(on, fnuz.in(), values.out());
      quantize_static(on, values.in(), half.in(), per_tensor, back.out());
    });
    EXPECT_TRUE(back.is_as_expected());
  }
}

}  // namespace
}  // namespace nan8::testing
