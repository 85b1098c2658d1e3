#include <algorithm>
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Cast, Checks);

/// Each value of `to`, each midpoint between two, and their neighbours in `from`.
Codes around_every_rounding_boundary(DType from, DType to) {
  std::vector<Real> values;
  for (uint64_t code = 0; code < 0x80 && std::isfinite(oracle::value(to, code)); ++code) {
    values.push_back(oracle::value(to, code));
  }
  values.push_back(2 * values.back() - values[values.size() - 2]);
  Codes codes;
  for (size_t i = 1; i < values.size(); ++i) {
    for (const Real value : {values[i], (values[i - 1] + values[i]) / 2}) {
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
    for (const DType to : fp8_types) {
      for (const Overflow overflow : overflows) EXPECT_TRUE(casts(x, to, overflow, {x.shape()}));
    }
  }
}

TEST_P(Cast, WideTypesAtEveryBoundaryAndExponent) {
  Random random(1);
  for (const DType from : {DType::float32, DType::float64}) {
    for (const DType to : fp8_types) {
      Codes codes = around_every_rounding_boundary(from, to);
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

}  // namespace
}  // namespace nan8::testing
