#include <algorithm>
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Cast, Checks);

/// Values of `to`, the midpoints after them, and their neighbours in `from`. They are the values
/// next to zero, next to the overflow and, in a wide type, some in between. fp8 has no others.
Codes around_rounding_boundaries(DType from, DType to, Random& random) {
  const uint64_t top = largest_code(to);
  Codes lower_codes;
  for (uint64_t code = 0; code < 64; ++code)
    lower_codes.insert(lower_codes.end(), {code, top - code});
  for (int i = 0; i < 500 && oracle::bytes(to) > 1; ++i)
    lower_codes.push_back(random.length(int64_t(top)));

  Codes codes;
  for (const uint64_t lower : lower_codes) {
    const uint64_t step = std::min(lower, top - 1);
    const Real gap = oracle::value(to, step + 1) - oracle::value(to, step);
    for (const Real value : {oracle::value(to, lower) + gap / 2, oracle::value(to, lower) + gap}) {
      for (const Real signed_value : {value, -value}) {
        const uint64_t code = oracle::code(from, signed_value);
        codes.insert(codes.end(), {code - 1, code, code + 1, code + 0x8000, code + 0x10000});
      }
    }
  }
  return codes;
}

TEST_P(Cast, EveryFp8CodeToEveryFloatType) {
  for (const DType from : fp8_types) {
    const Array x = array(from, every_code(from));
    for (const DType to : float_types()) {
      for (const Overflow overflow : overflows) EXPECT_TRUE(casts(x, to, overflow, {x.shape()}));
    }
  }
}

TEST_P(Cast, EveryE8m0CodeToEveryFloatType) {
  const Array x = array(DType::float8_e8m0fnu, every_code(DType::float8_e8m0fnu));
  for (const DType to : float_types()) {
    for (const Overflow overflow : overflows) EXPECT_TRUE(casts(x, to, overflow, {x.shape()}));
  }
}

TEST_P(Cast, Every16BitCode) {
  for (const DType from : {DType::float16, DType::bfloat16}) {
    const Array x = array(from, every_code(from));
    for (const DType to : float_types()) {
      for (const Overflow overflow : overflows) EXPECT_TRUE(casts(x, to, overflow, {x.shape()}));
    }
  }
}

TEST_P(Cast, WideTypesAtEveryBoundaryAndExponent) {
  Random random(1);
  for (const DType from : {DType::float32, DType::float64}) {
    for (const DType to : float_types()) {
      const bool narrows = oracle::bytes(to) < oracle::bytes(from);
      Codes codes = narrows ? around_rounding_boundaries(from, to, random) : Codes{};
      std::ranges::copy(edge_codes(from), std::back_inserter(codes));
      const int low_bits = 8 * oracle::bytes(from) - 12;
      for (uint64_t top = 0; top < 1 << 12; ++top) {
        codes.push_back(top << low_bits | random.bits() >> (64 - low_bits));
      }
      const Array x = array(from, codes);
      for (const Overflow overflow : overflows) EXPECT_TRUE(casts(x, to, overflow, {x.shape()}));
    }
  }
}

TEST_P(Cast, OverflowAppliesToEachNarrowingAndToNothingElse) {
  const auto gives = [&](const Array& x, DType to, Overflow overflow, const Codes& codes) {
    const Array out = expecting(to, codes);
    backend().run([&](const Context& on) { cast(on, x.in(), out.out(), {overflow}); });
    return out.is_as_expected();
  };
  const Array x = array(DType::float32, codes_of(DType::float32, {65519, -65520, INFINITY}));
  EXPECT_TRUE(gives(x, DType::float16, Overflow::saturate, {0x7bff, 0xfbff, 0x7c00}));
  EXPECT_TRUE(gives(x, DType::float16, Overflow::saturate_inf, {0x7bff, 0xfbff, 0x7bff}));
  EXPECT_TRUE(gives(x, DType::float16, Overflow::nan, {0x7bff, 0xfc00, 0x7c00}));
  EXPECT_TRUE(gives(x, DType::float32, Overflow::saturate_inf, x.codes()));
  EXPECT_TRUE(
      gives(array(DType::float16, {0x7c00}), DType::bfloat16, Overflow::saturate_inf, {0x7f7f}));
}

}  // namespace
}  // namespace nan8::testing
