/// Kinds of fault that have been reported against other libraries, with literal answers.
#include <cfloat>
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

constexpr DType f32 = DType::float32;
constexpr DType e4m3fn = DType::float8_e4m3fn;
constexpr DType e4m3fnuz = DType::float8_e4m3fnuz;

class Literal : public Checks {
 protected:
  AssertionResult casts_to(const Array& x, DType to, Overflow overflow,
                           const Codes& expected) const {
    const Array out = Array::expecting(backend(), to, {x.shape()}, expected);
    backend().run([&](const Context& on) { cast(on, x.in(), out.out(), {overflow}); });
    return out.is_as_expected();
  }

  Array floats(std::initializer_list<Real> values) const {
    return array(f32, codes_of(f32, values));
  }

  AssertionResult argmax_is(const Input& x, NanPolicy nan, uint64_t expected) const {
    const Array index = Array::expecting(backend(), DType::int64, {{}}, {expected});
    backend().run([&](const Context& on) { argmax(on, x, all_axes, index.out(), {nan}); },
                  workspace_size(backend().context(), x));
    return index.is_as_expected();
  }

  AssertionResult amax_is(const Input& x, Real expected) const {
    const Array value = Array::expecting(backend(), f32, {{}}, codes_of(f32, {expected}));
    backend().run([&](const Context& on) { amax(on, x, all_axes, value.out()); },
                  workspace_size(backend().context(), x));
    return value.is_as_expected();
  }

  AssertionResult quantizes_to(const Input& x, const Shape& shape, const QuantizeOptions& options,
                               const Codes& codes, std::initializer_list<Real> scales) const {
    const Array q = Array::expecting(backend(), e4m3fn, {shape}, codes);
    const Array scale = Array::expecting(backend(), f32, {{shape[0], 1}}, codes_of(f32, scales));
    backend().run(
        [&](const Context& on) { quantize(on, x, per_token, q.out(), scale.out(), options); });
    return scale.is_as_expected() ? q.is_as_expected() : scale.is_as_expected();
  }

  AssertionResult maximum_is(const Codes& a, const Codes& b, NanPolicy nan,
                             const Codes& expected) const {
    const Array first = array(f32, a);
    const Array second = array(f32, b);
    const Array out = expecting(f32, expected);
    backend().run(
        [&](const Context& on) { maximum(on, first.in(), second.in(), out.out(), {nan}); });
    return out.is_as_expected();
  }
};

NAN8_SUITE(Cases, Literal);

Codes repeated(size_t count, Real value) {
  Codes codes(count, oracle::code(f32, value));
  return codes;
}

TEST_P(Cases, TheInstructionAssumedToSaturate) {
  EXPECT_TRUE(casts_to(floats({256}), e4m3fnuz, Overflow::saturate, {0x7f}));
  EXPECT_TRUE(casts_to(floats({466}), e4m3fn, Overflow::saturate, {0x7e}));
  EXPECT_TRUE(casts_to(floats({256}), e4m3fnuz, Overflow::nan, {0x80}));
  EXPECT_TRUE(casts_to(floats({466}), e4m3fn, Overflow::nan, {0x7f}));
}

TEST_P(Cases, RangeTestedBeforeRounding) {
  EXPECT_TRUE(casts_to(floats({449, 464, std::nextafter(464.0F, 500.0F)}), e4m3fn, Overflow::nan,
                       {0x7e, 0x7e, 0x7f}));
  EXPECT_TRUE(casts_to(floats({244, 248}), e4m3fnuz, Overflow::nan, {0x7f, 0x80}));
}

TEST_P(Cases, AClampEatsNanOrInf) {
  EXPECT_TRUE(
      casts_to(floats({NAN, INFINITY, 1}), e4m3fnuz, Overflow::saturate, {0x80, 0x80, 0x40}));
}

TEST_P(Cases, OverWideShift) {
  EXPECT_TRUE(
      casts_to(floats({1e-24F, -1e-24F}), DType::float8_e5m2, Overflow::saturate, {0x00, 0x80}));
}

TEST_P(Cases, NegativeZeroWrittenWhereItMeansNan) {
  EXPECT_TRUE(casts_to(floats({-1e-7F, -0.0F}), e4m3fnuz, Overflow::saturate, {0x00, 0x00}));
}

TEST_P(Cases, NanDecodedAsANumber) {
  EXPECT_TRUE(casts_to(array(e4m3fnuz, {0x80}), f32, Overflow::saturate, {0x7fc00000}));
  EXPECT_TRUE(
      casts_to(array(e4m3fn, {0x7f, 0xff}), f32, Overflow::saturate, {0x7fc00000, 0xffc00000}));
}

TEST_P(Cases, RoundedTwice) {
  const Array x = array(DType::float64, codes_of(DType::float64, {1.0625 + 0x1p-40}));
  EXPECT_TRUE(casts_to(x, e4m3fn, Overflow::saturate, {0x39}));
}

TEST_P(Cases, TheChipPicksTheFormat) {
  EXPECT_TRUE(casts_to(floats({1}), e4m3fn, Overflow::saturate, {0x38}));
  EXPECT_TRUE(casts_to(floats({1}), e4m3fnuz, Overflow::saturate, {0x40}));
}

TEST_P(Cases, PaddingEntersTheMaximum) {
  Codes codes = repeated(13, 1);
  codes.resize(64, oracle::code(f32, 1e30F));
  const Array padded = array(f32, codes);
  EXPECT_TRUE(amax_is({padded.data(), f32, {13}}, 1));
  EXPECT_TRUE(argmax_is(array(f32, repeated(1025, -1)).in(), NanPolicy::propagate, 0));
}

TEST_P(Cases, AnIndexOutOfRange) {
  for (const NanPolicy nan : nan_policies) {
    EXPECT_TRUE(argmax_is(array(f32, repeated(151666, -INFINITY)).in(), nan, 0));
    EXPECT_TRUE(argmax_is(array(f32, repeated(151666, NAN)).in(), nan, 0));
  }
}

TEST_P(Cases, NanReplacedByNegativeInfinity) {
  EXPECT_TRUE(argmax_is(floats({NAN, NAN, -INFINITY}).in(), NanPolicy::propagate, 0));
  EXPECT_TRUE(argmax_is(floats({NAN, NAN, -INFINITY}).in(), NanPolicy::ignore, 2));
}

TEST_P(Cases, AFiniteStartingValue) {
  for (const NanPolicy nan : nan_policies)
    EXPECT_TRUE(argmax_is(floats({-INFINITY, -FLT_MAX}).in(), nan, 1));
  EXPECT_TRUE(amax_is(floats({-INFINITY}).in(), -INFINITY));
}

TEST_P(Cases, TwoStagesTwoNanRules) {
  Codes codes = repeated(131072, 0);
  codes[8191] = codes[70000] = oracle::code(f32, NAN);
  EXPECT_TRUE(argmax_is(array(f32, codes).in(), NanPolicy::propagate, 8191));
  EXPECT_TRUE(argmax_is(array(f32, codes).in(), NanPolicy::ignore, 0));
}

TEST_P(Cases, BitOrderUsedAsValueOrder) {
  EXPECT_TRUE(argmax_is(array(DType::bfloat16, {0x8000, 0x0000}).in(), NanPolicy::propagate, 0));
  EXPECT_TRUE(argmax_is(array(DType::bfloat16, {0x7f80, 0xffc0}).in(), NanPolicy::propagate, 1));
}

TEST_P(Cases, EmptySegmentsAndEmptyLaunches) {
  const Array x = floats({5, 7});
  const Array offsets = array(DType::int32, {0, 0, 2, 2});
  const Array indices = expecting(DType::int64, {~uint64_t{0}, 1, ~uint64_t{0}});
  backend().run([&](const Context& on) { segment_argmax(on, x.in(), offsets.in(), indices.out()); },
                workspace_size(backend().context(), x.in(), 3));
  EXPECT_TRUE(indices.is_as_expected());
  EXPECT_TRUE(reduces(x, offsets_for({}), {}));
}

TEST_P(Cases, TheWrongIdentityFoldedAway) {
  EXPECT_TRUE(maximum_is({0x7fc00000}, {0xff800000}, NanPolicy::ignore, {0xff800000}));
}

TEST_P(Cases, BodyAndTailDisagree) {
  for (size_t n = 1; n <= 65; n += is_emulated() ? 8 : 1) {
    EXPECT_TRUE(maximum_is(repeated(n, 0.0), repeated(n, -0.0), NanPolicy::propagate, Codes(n, 0)));
    EXPECT_TRUE(maximum_is(repeated(n, -0.0), repeated(n, 0.0), NanPolicy::propagate, Codes(n, 0)));
    EXPECT_TRUE(
        maximum_is(Codes(n, 0x7f800001), repeated(n, 1), NanPolicy::ignore, Codes(n, 0x3f800000)));
  }
}

TEST_P(Cases, NanWeightsBecome240) {
  const Array q = array(e4m3fn, {0x00, 0x80, 0x38, 0x7e, 0x7f, 0xff});
  const Array scale = floats({1});
  const Array doubled = expecting(f32, codes_of(f32, {2}));
  backend().run([&](const Context& on) {
    to_fnuz(on, q.in(), scale.in(), {q.data(), e4m3fnuz, {6}}, doubled.out());
  });
  EXPECT_TRUE(q.holds({0x00, 0x00, 0x38, 0x7e, 0x80, 0x80}));
  EXPECT_TRUE(doubled.is_as_expected());
}

TEST_P(Cases, AZeroRowGivesNan) {
  const Array x(backend(), f32, {{3, 2}}, codes_of(f32, {448, 1, 0, 0, 2, -896}));
  EXPECT_TRUE(quantizes_to(x.in(), {3, 2}, {}, {0x7e, 0x38, 0, 0, 0x38, 0xfe}, {1, 0x1p-126L, 2}));
}

TEST_P(Cases, PaddingEntersAScale) {
  Codes codes = repeated(13, 1);
  codes.resize(64, oracle::nearest(f32, 1e30L));
  const Array x = array(f32, codes);
  EXPECT_TRUE(quantizes_to({x.data(), f32, {1, 13}}, {1, 13}, {.bound = 1}, Codes(13, 0x38), {1}));
}

TEST_P(Cases, FloatLog2MissesAPowerOfTwo) {
  const Array x(backend(), f32, {{2, 1}}, {0x43e00000, 0x43e00001});
  EXPECT_TRUE(quantizes_to(x.in(), {2, 1}, {ScaleRule::pow2_ceil}, {0x7e, 0x76}, {1, 2}));
}

TEST_P(Cases, InputStridesReusedForTheOutput) {
  const Array transposed(backend(), f32, {{2, 2}, {1, 2}}, codes_of(f32, {1, 3, 2, 4}));
  EXPECT_TRUE(casts_to(transposed, e4m3fn, Overflow::saturate, {0x38, 0x44, 0x40, 0x48}));
}

TEST_P(Cases, OnlyOnePointerAligned) {
  Random random(22);
  for (int64_t skew = 0; skew < 16; skew += is_emulated() ? 5 : 1) {
    const Array x = array(f32, {{1101}, {}, skew}, random);
    for (int64_t out_skew = 0; out_skew < 16; out_skew += is_emulated() ? 5 : 1) {
      ASSERT_TRUE(casts(x, e4m3fn, Overflow::saturate, {x.shape(), {}, out_skew}));
    }
  }
}

TEST_P(Cases, A64LaneMaskIn32Bits) {
  for (const uint64_t position : {63, 32}) {
    Codes codes = repeated(64, 1);
    codes[position] = oracle::code(f32, NAN);
    EXPECT_TRUE(argmax_is(array(f32, codes).in(), NanPolicy::propagate, position));
  }
}

}  // namespace
}  // namespace nan8::testing
