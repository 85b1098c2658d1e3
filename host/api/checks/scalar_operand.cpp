#include "host/api/checks/scalar_operand.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "host/api/checks/refusal.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8 {
namespace {

using rules::Format;

enum class Rounding : uint8_t { nearest, up, down };

/// Exactly ±significand * 2^exponent, unless it is NaN. Inf is a number beyond every range.
struct Number {
  nan8_scalar given;
  bool negative = false;
  bool is_nan = false;
  bool is_infinite = false;
  uint64_t significand = 0;
  int exponent = 0;
};

std::ostream& operator<<(std::ostream& out, const Number& number) {
  const nan8_scalar& given = number.given;
  if (given.dtype == NAN8_INT64) return out << given.value.int64;
  if (given.dtype == NAN8_UINT64) return out << given.value.uint64;
  std::array<char, 32> text{};
  std::to_chars(text.data(), text.data() + text.size() - 1, given.value.float64);
  return out << text.data();
}

Number read_number(const char* name, const nan8_scalar* given) {
  if (given == nullptr) refuse(NAN8_BAD_VALUE, name, " is NULL");
  const auto bits = std::bit_cast<uint64_t>(given->value);
  Number number{.given = *given, .significand = bits};
  if (given->dtype == NAN8_INT64) {
    number.negative = int64_t(bits) < 0;
    if (number.negative) number.significand = -bits;
  } else if (given->dtype == NAN8_FLOAT64) {
    constexpr Format float64 = rules::format_of(DType::float64);
    const uint64_t magnitude = bits & float64.magnitude_mask();
    const int exponent = std::max(int(magnitude >> float64.mantissa_bits), 1);
    number.negative = bits != magnitude;
    number.is_nan = magnitude > float64.highest();
    number.is_infinite = magnitude == float64.highest();
    number.significand = magnitude - (exponent - 1) * float64.smallest_normal();
    number.exponent = exponent - float64.bias - float64.mantissa_bits;
  } else if (given->dtype != NAN8_UINT64) {
    refuse(NAN8_BAD_TYPE, name, " has dtype ", given->dtype,
           ", but a scalar is NAN8_FLOAT64, NAN8_INT64 or NAN8_UINT64");
  }
  return number;
}

bool rounds_away_from_zero(const Number& number, Rounding rounding) {
  return rounding == (number.negative ? Rounding::down : Rounding::up);
}

/// The magnitude in whole units of 2^`unit`. It must fit in 64 bits.
uint64_t count_units(const Number& number, int unit, Rounding rounding) {
  if (number.exponent >= unit) return number.significand << (number.exponent - unit);
  const int shift = std::min(unit - number.exponent, 63);  // only a double is shifted that far
  const uint64_t units = number.significand >> shift;
  const uint64_t rest = number.significand - (units << shift);
  if (rounding != Rounding::nearest) {
    return units + (rest != 0 && rounds_away_from_zero(number, rounding) ? 1 : 0);
  }
  return units + (rest + (units & 1) > uint64_t{1} << (shift - 1) ? 1 : 0);
}

/// Nothing, if the type has no value in that direction.
std::optional<uint64_t> round_to_float(const Number& number, const Format& format,
                                       Rounding rounding) {
  if (number.is_nan) return format.nan();
  uint64_t magnitude = 0;
  if (number.significand != 0) {
    const int leading_bit = number.exponent + int(std::bit_width(number.significand)) - 1;
    const int exponent = std::max(leading_bit + format.bias, 1);
    magnitude = (exponent - 1) * format.smallest_normal() +
                count_units(number, exponent - format.bias - format.mantissa_bits, rounding);
  }
  if (magnitude > format.largest()) {
    const bool outward = rounds_away_from_zero(number, rounding);
    if (outward && !format.has_infinity()) return std::nullopt;
    const bool stays_finite = rounding != Rounding::nearest && !outward && !number.is_infinite;
    magnitude = stays_finite ? format.largest() : format.highest();
  }
  const bool negative = number.negative && (magnitude != 0 || format.has_negative_zero());
  return negative ? format.sign() | magnitude : magnitude;
}

/// Rounds up or down. Nothing, if the type has no value in that direction.
std::optional<uint64_t> round_to_integer(const Number& number, const Format& format,
                                         Rounding rounding) {
  const uint64_t end = number.negative ? format.lowest() : format.highest();
  if (number.exponent + int(std::bit_width(number.significand)) <= 64) {
    const uint64_t magnitude = count_units(number, 0, rounding);
    if (magnitude <= end) return (number.negative ? -magnitude : magnitude) & format.all_bits();
  }
  if (rounds_away_from_zero(number, rounding)) return std::nullopt;
  return end;
}

uint64_t round_bound(const char* name, const nan8_scalar* given, const Format& format,
                     Rounding rounding) {
  const Number number = read_number(name, given);
  if (number.is_nan) refuse(NAN8_BAD_VALUE, name, " is NaN");
  const auto code =
      (format.is_float() ? round_to_float : round_to_integer)(number, format, rounding);
  if (!code) {
    refuse(NAN8_BAD_VALUE, name, " is ", number, ", and no ", format.name, " value is ",
           rounding == Rounding::up ? "that high" : "that low");
  }
  return *code;
}

}  // namespace

uint64_t read_scalar(const char* name, const nan8_scalar* given, const Format& format) {
  const Number number = read_number(name, given);
  const auto code = format.is_float() ? round_to_float(number, format, Rounding::nearest)
                                      : round_to_integer(number, format, Rounding::up);
  if (!code || (!format.is_float() && code != round_to_integer(number, format, Rounding::down))) {
    refuse(NAN8_BAD_VALUE, name, " is ", number, ", which ", format.name, " can't hold");
  }
  return *code;
}

uint64_t read_exact_magnitude(const char* name, const nan8_scalar* given, const Format& format) {
  const Number number = read_number(name, given);
  const auto code = round_to_float(number, format, Rounding::up);
  if (!code || code == 0 || code > format.largest() ||
      code != round_to_float(number, format, Rounding::down)) {
    refuse(NAN8_BAD_VALUE, name, " is ", number, ", which is not a positive, finite value of ",
           format.name);
  }
  return *code;
}

Bounds read_bounds(const nan8_scalar* lo, const nan8_scalar* hi, const Format& format,
                   Bounds absent) {
  const Bounds bounds{lo != nullptr ? round_bound("lo", lo, format, Rounding::up) : absent.lo,
                      hi != nullptr ? round_bound("hi", hi, format, Rounding::down) : absent.hi};
  if (lo == nullptr || hi == nullptr) return bounds;
  with_width(format.bytes(), [&]<class Bits>(Bits) {
    const rules::Ordering<Bits> ordering(
        {format, rules::Extreme::max, NanPolicy::propagate, rules::Zeros::equal});
    if (ordering.raw_key(Bits(bounds.lo)) > ordering.raw_key(Bits(bounds.hi))) {
      refuse(NAN8_BAD_VALUE, "no ", format.name, " value lies between lo = ", read_number("lo", lo),
             " and hi = ", read_number("hi", hi));
    }
  });
  return bounds;
}

}  // namespace nan8
