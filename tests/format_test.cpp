/// The rules on formats that differ from fp8 in kind. All of it is checked by the compiler.
#include <array>
#include <bit>

#include "nan8/rules/convert.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8::rules {
namespace {

constexpr Format float32 = format_of(DType::float32);

// Four bits and no NaN.
constexpr Format e2m1 = format_of(DType::float4_e2m1fn_x2);
constexpr std::array e2m1_values{0.0F,  0.5F,  1.0F,  1.5F,  2.0F,  3.0F,  4.0F,  6.0F,
                                 -0.0F, -0.5F, -1.0F, -1.5F, -2.0F, -3.0F, -4.0F, -6.0F};

constexpr uint32_t to_e2m1(uint32_t bits) {
  return narrow<uint32_t>(e2m1, float32, bits, {e2m1, float32, Overflow::saturate});
}

constexpr bool rounds_to(float x, uint32_t code) {
  return to_e2m1(std::bit_cast<uint32_t>(x)) == code &&
         to_e2m1(std::bit_cast<uint32_t>(-x)) == (code | 8);
}

template <class Test>
constexpr bool holds_for_every_e2m1_code(Test test) {
  bool holds = true;
  for (uint8_t code = 0; code < 16; ++code) holds &= test(code);
  return holds;
}

static_assert(e2m1.bytes() == 1 && e2m1.sign() == 8 && e2m1.all_bits() == 15);
static_assert(e2m1.is_float() && !e2m1.has_nan() && !e2m1.has_infinity());
static_assert(e2m1.highest() == 7 && e2m1.lowest() == 15 && e2m1.largest_exponent() == 2);
static_assert(Order{e2m1, Extreme::max, NanPolicy::ignore}.identity() == 15);

static_assert(holds_for_every_e2m1_code([](uint8_t code) {
  const auto bits = std::bit_cast<uint32_t>(e2m1_values[code]);
  return widen<uint32_t>(float32, e2m1, code) == bits && to_e2m1(bits) == code;
}));

static_assert(holds_for_every_e2m1_code([](uint8_t code) {
  return Classify<uint8_t>(e2m1, Class::finite)(code) &&
         !Classify<uint8_t>(e2m1, Class::nan)(code) &&
         !Classify<uint8_t>(e2m1, Class::infinite)(code) && Quiet<uint8_t>(e2m1)(code) == code;
}));

static_assert(holds_for_every_e2m1_code([](uint8_t a) {
  return holds_for_every_e2m1_code([a](uint8_t b) {
    const Ordering<uint8_t> max({e2m1, Extreme::max, NanPolicy::ignore, Zeros::equal});
    const Ordering<uint8_t> min({e2m1, Extreme::min, NanPolicy::propagate, Zeros::equal});
    const bool is_greater = e2m1_values[a] > e2m1_values[b];
    return (max.key(a) > max.key(b)) == is_greater && (min.key(b) > min.key(a)) == is_greater;
  });
}));

// Ties go to the even code, and nothing overflows.
static_assert(rounds_to(0.25F, 0) && rounds_to(0.75F, 2) && rounds_to(1.25F, 2) &&
              rounds_to(1.75F, 4) && rounds_to(2.5F, 4) && rounds_to(3.5F, 6) && rounds_to(5, 6));
static_assert(rounds_to(0.26F, 1) && rounds_to(5.1F, 7) && rounds_to(7, 7) && rounds_to(1e30F, 7));
static_assert(to_e2m1(float32.highest()) == 7 && to_e2m1(float32.lowest()) == 15);

// No sign and no zero.
constexpr Format e8m0 = format_of(DType::float8_e8m0fnu);
static_assert(e8m0.sign() == 0 && e8m0.lowest() == 0 && e8m0.highest() == 0xfe);
static_assert(widen<uint32_t>(float32, e8m0, 0x00) == std::bit_cast<uint32_t>(0x1p-127F));
static_assert(widen<uint32_t>(float32, e8m0, 0xfe) == std::bit_cast<uint32_t>(0x1p127F));
static_assert(widen<uint32_t>(float32, e8m0, 0xff) == float32.nan());

// One bit, in a byte.
constexpr Format boolean = format_of(DType::boolean);
static_assert(boolean.bytes() == 1 && boolean.lowest() == 0 && boolean.highest() == 1);
static_assert(Pick<uint8_t>({boolean, Extreme::max, NanPolicy::ignore})(0, 1) == 1);
static_assert(Pick<uint8_t>({boolean, Extreme::min, NanPolicy::ignore})(1, 0) == 0);

static_assert(Quiet<uint32_t>::none()(0xff800001) == 0xff800001);

}  // namespace
}  // namespace nan8::rules
