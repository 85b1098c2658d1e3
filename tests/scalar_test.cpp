/// nan8/scalar.hpp. This file is built with -ffast-math, as a caller's may be.
#include "nan8/scalar.hpp"

#include <gtest/gtest.h>

#include "tests/support/samples.hpp"

namespace nan8::testing {
namespace {

using scalar::from_bits;
using scalar::to_bits;

constexpr float minus_infinity = from_bits<float>(0xff800000);
constexpr float quiet_nan = from_bits<float>(0x7fc00000);

template <class T>
constexpr bool is_identity_of_maximum(T candidate, NanPolicy nan) {
  for (int code = 0; code < 256; ++code) {
    const T x = scalar::cast<T>(float8_e5m2{uint8_t(code)});  // zeros, Infs and NaNs among them
    const T y = scalar::maximum(x, candidate, nan);
    if (scalar::isnan(x) ? !scalar::isnan(y) : to_bits(y) != to_bits(x)) return false;
  }
  return true;
}

static_assert(to_bits(scalar::maximum_identity<float>()) == to_bits(minus_infinity));
static_assert(is_identity_of_maximum(minus_infinity, NanPolicy::propagate));
static_assert(!is_identity_of_maximum(minus_infinity, NanPolicy::ignore));
static_assert(to_bits(scalar::maximum_identity<float>(NanPolicy::ignore)) == to_bits(quiet_nan));
static_assert(is_identity_of_maximum(quiet_nan, NanPolicy::ignore));
static_assert(scalar::minimum_identity<uint16_t>() == 65535);
static_assert(scalar::maximum_identity<float8_e4m3fn>().bits == 0xfe);
static_assert(scalar::cast<float8_e4m3fn>(466.0F).bits == 0x7e);
static_assert(scalar::cast<float8_e4m3fn>(466.0F, Overflow::nan).bits == 0x7f);
static_assert(scalar::cast<float8_e4m3fn>(1.03125F, scalar::Noise{0xbfff}).bits == 0x38);
static_assert(scalar::cast<float8_e4m3fn>(1.03125F, scalar::Noise{0xc000}).bits == 0x39);
static_assert(scalar::to_fp4(0.25F, 0.75F).bits == 0x20 && scalar::to_fp4(1.25, 1.75).bits == 0x42);
static_assert(scalar::to_fp4(2.5F, 3.5F).bits == 0x64 && scalar::to_fp4(5.0F, 6.0F).bits == 0x76);
static_assert(scalar::to_fp4(minus_infinity, 7.0F).bits == 0x7f);
static_assert(scalar::clamp(-3, -1, 1) == -1);
static_assert(scalar::maximum(false, true) && scalar::minimum_identity<bool>());

constexpr float8_e8m0fnu e8m0_nan{0xff};
constexpr float8_e8m0fnu e8m0_two{0x80};
static_assert(scalar::isnan(e8m0_nan) && !scalar::isinf(e8m0_nan) && !scalar::isfinite(e8m0_nan));
static_assert(scalar::isfinite(e8m0_two) && scalar::isfinite(float8_e8m0fnu{0xfe}));
static_assert(scalar::cast<float>(e8m0_two) == 2);
static_assert(scalar::cast<float16>(float8_e8m0fnu{0x8f}).bits == 0x7bff);
static_assert(scalar::minimum(e8m0_two, e8m0_nan).bits == 0xff);
static_assert(scalar::maximum(e8m0_two, e8m0_nan, NanPolicy::ignore).bits == 0x80);
static_assert(scalar::maximum(e8m0_two, float8_e8m0fnu{0x7f}).bits == 0x80);

template <class T>
class ScalarRules : public ::testing::Test {
 protected:
  static Codes samples() {
    Codes codes = sizeof(T) <= 2 ? every_code(dtype_of<T>) : Random(28).codes(dtype_of<T>, 50000);
    for (const uint64_t edge : edge_codes(dtype_of<T>)) codes.push_back(edge);
    return codes;
  }

  template <class To, class From>
  static void check_cast(uint64_t code) {
    for (const Overflow overflow : overflows) {
      ASSERT_EQ(to_bits(scalar::cast<To>(from_bits<From>(code), overflow)),
                oracle::cast(dtype_of<To>, dtype_of<From>, code, overflow));
    }
    if constexpr (sizeof(From) == 2 || sizeof(From) == 4) {
      const Overflow overflow = overflows[code % 3];
      const scalar::Noise noise{uint16_t(code * 40503)};
      ASSERT_EQ(to_bits(scalar::cast<To>(from_bits<From>(code), noise, overflow)),
                oracle::cast(dtype_of<To>, dtype_of<From>, code, overflow, noise.bits));
    }
  }
};

using Types = ::testing::Types<double, float, float16, bfloat16, float8_e4m3fn, float8_e5m2,
                               float8_e4m3fnuz, float8_e5m2fnuz, int8_t, uint64_t>;
TYPED_TEST_SUITE(ScalarRules, Types, );

TYPED_TEST(ScalarRules, AgreeWithTheOracle) {
  using T = TypeParam;
  constexpr DType type = dtype_of<T>;
  const Codes edges = edge_codes(type);
  Random random(29);
  for (const uint64_t code : this->samples()) {
    const uint64_t other = random.among(edges);
    const NanPolicy nan = random.among(nan_policies);
    const T a = from_bits<T>(code);
    const T b = from_bits<T>(other);
    const Codes pair{code, other};
    ASSERT_EQ(to_bits(scalar::maximum(a, b, nan)), oracle::pick(Side::max, type, nan, code, other));
    ASSERT_EQ(to_bits(scalar::minimum(a, b, nan)), oracle::pick(Side::min, type, nan, code, other));
    ASSERT_EQ(scalar::argmax_prefers(b, a, nan), oracle::winner(Side::max, type, nan, pair) == 1);
    ASSERT_EQ(scalar::argmin_prefers(b, a, nan), oracle::winner(Side::min, type, nan, pair) == 1);
    ASSERT_EQ(scalar::isnan(a), oracle::is_nan(type, code));
    ASSERT_EQ(scalar::isinf(a), oracle::is_infinite(type, code));
    ASSERT_NE(scalar::isfinite(a), scalar::isnan(a) || scalar::isinf(a));
    if constexpr (!std::is_integral_v<T>) {
      this->template check_cast<float8_e4m3fn, T>(code);
      this->template check_cast<float8_e5m2fnuz, T>(code);
      this->template check_cast<float16, T>(code);
      this->template check_cast<bfloat16, T>(code);
      this->template check_cast<float, T>(code);
      this->template check_cast<double, T>(code);
      this->template check_cast<T, float8_e5m2>(code & 0xff);
      this->template check_cast<T, float8_e4m3fnuz>(code & 0xff);
    }
  }
}

TEST(ScalarNoise, AgreesWithTheOracleInEveryWordOfTheKeyAndTheCounter) {
  Random random(56);
  for (int round = 0; round < 200; ++round) {
    const auto [position, seed, step] = std::array{random.bits(), random.bits(), random.bits()};
    ASSERT_EQ(scalar::noise_at(position, seed, step).bits, oracle::noise(seed, step, position));
  }
}

constexpr std::array fp4_values{0.0F, 0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 4.0F, 6.0F};

TEST(ScalarFp4, EveryByteWidensAndComesBack) {
  for (int byte = 0; byte < 256; ++byte) {
    const auto [low, high] = scalar::from_fp4<float>({uint8_t(byte)});
    EXPECT_EQ(to_bits(low), to_bits(fp4_values[byte % 8]) | uint32_t(byte & 0x08) << 28);
    EXPECT_EQ(to_bits(high), to_bits(fp4_values[byte / 16 % 8]) | uint32_t(byte & 0x80) << 24);
    EXPECT_EQ(scalar::to_fp4(low, high).bits, byte);
    EXPECT_EQ(scalar::to_fp4(low, high, {0xffff}, {0xffff}).bits, byte);
  }
}

TEST(ScalarFp4, AQuarterOfTheWayUpAQuarterOfAllNoiseGoesUp) {
  for (int below = 0; below < 7; ++below) {
    const float x = 0.75F * fp4_values[below] + 0.25F * fp4_values[below + 1];
    EXPECT_EQ(scalar::to_fp4(x, -x, {0xbfff}, {0xc000}).bits, below | (below + 9) << 4);
  }
}

}  // namespace
}  // namespace nan8::testing
