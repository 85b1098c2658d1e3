#include "tests/support/oracle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace nan8::oracle {
namespace {

static_assert(std::numeric_limits<Real>::digits >= 64);
constexpr Real infinity = std::numeric_limits<Real>::infinity();

struct Type {
  const char* name;
  int bytes;
  bool is_signed;
  // The rest is for floats.
  int fraction_bits;
  int smallest_exponent;  // of the smallest subnormal
  uint64_t largest;
  uint64_t nan;
  bool has_infinity;
};

// clang-format off
constexpr Type types[] = {
    {"float64", 8, true, 52, -1074, 0x7fefffffffffffff, 0x7ff8000000000000, true},
    {"float32", 4, true, 23, -149, 0x7f7fffff, 0x7fc00000, true},
    {"float16", 2, true, 10, -24, 0x7bff, 0x7e00, true},
    {"bfloat16", 2, true, 7, -133, 0x7f7f, 0x7fc0, true},
    {"float8_e4m3fn", 1, true, 3, -9, 0x7e, 0x7f, false},
    {"float8_e5m2", 1, true, 2, -16, 0x7b, 0x7e, true},
    {"float8_e4m3fnuz", 1, true, 3, -10, 0x7f, 0x80, false},
    {"float8_e5m2fnuz", 1, true, 2, -17, 0x7f, 0x80, false},
    {"int8", 1, true, 0, 0, 0, 0, false},   {"int16", 2, true, 0, 0, 0, 0, false},
    {"int32", 4, true, 0, 0, 0, 0, false},  {"int64", 8, true, 0, 0, 0, 0, false},
    {"uint8", 1, false, 0, 0, 0, 0, false},  {"uint16", 2, false, 0, 0, 0, 0, false},
    {"uint32", 4, false, 0, 0, 0, 0, false}, {"uint64", 8, false, 0, 0, 0, 0, false},
    {"bool", 1, false, 0, 0, 0, 0, false},   {"float8_e8m0fnu", 1, false, 0, 0, 0, 0, false},
    {"float4_e2m1fn_x2", 1, false, 0, 0, 0, 0, false},  // as a byte: scaling_oracle.cpp looks inside
};
// clang-format on

const Type& about(DType type) { return types[int(type) - 1]; }
uint64_t sign_of(const Type& t) { return uint64_t{1} << (8 * t.bytes - 1); }
bool is_fnuz(const Type& t) { return t.nan == sign_of(t); }

/// The value that a magnitude would have if no code were special.
Real size_of(const Type& t, uint64_t magnitude) {
  static const auto powers = [] {
    std::array<Real, 2200> table{};
    for (int i = 0; i < int(table.size()); ++i) table[i] = std::ldexp(Real{1}, i - 1100);
    return table;
  }();
  const uint64_t per_binade = uint64_t{1} << t.fraction_bits;
  const uint64_t binade = magnitude >> t.fraction_bits;
  if (binade == 0) return Real(magnitude) * powers[1100 + t.smallest_exponent];
  return Real(per_binade + (magnitude & (per_binade - 1))) *
         powers[1099 + t.smallest_exponent + binade];
}

/// The greatest magnitude, up to the one after the largest, that is worth at most `size`.
uint64_t search(const Type& t, Real size) {
  uint64_t found = 0;
  for (uint64_t bit = sign_of(t); bit != 0; bit /= 2) {
    if (found + bit <= t.largest + 1 && size_of(t, found + bit) <= size) found += bit;
  }
  return found;
}

uint64_t search_nearest(const Type& t, Real size) {
  const uint64_t below = search(t, size);
  if (below > t.largest) return below;
  const Real middle = (size_of(t, below) + size_of(t, below + 1)) / 2;
  return size > middle || (size == middle && below % 2 == 1) ? below + 1 : below;
}

uint64_t with_sign(const Type& t, uint64_t magnitude, Real x) {
  const bool is_negative = std::signbit(x) && (magnitude != 0 || !is_fnuz(t));
  return is_negative ? magnitude | sign_of(t) : magnitude;
}

uint64_t top_magnitude(const Type& t) { return t.has_infinity ? t.largest + 1 : t.largest; }

Real lowest_integer(DType type) { return about(type).is_signed ? -Real(sign_of(about(type))) : 0; }

Real highest_integer(DType type) {
  return type == DType::boolean ? 1 : lowest_integer(type) + (2 * Real(sign_of(about(type))) - 1);
}

bool beats(Side side, Real a, Real b) { return side == Side::max ? a > b : a < b; }

/// Whether a cast has nothing to round and no overflow policy.
bool is_exact(DType to, DType from) {
  if (from == DType::float8_e8m0fnu) return bytes(to) > 1 && to != DType::float16;
  return bytes(to) > bytes(from) || (to == from && bytes(to) > 1);
}

uint64_t narrow(DType to, Real x, Overflow overflow) {
  const Type& t = about(to);
  if (std::isnan(x)) return code(to, x);
  const uint64_t magnitude = search_nearest(t, std::fabs(x));
  if (magnitude <= t.largest) return with_sign(t, magnitude, x);
  const bool saturates =
      std::isinf(x) ? overflow == Overflow::saturate_inf : overflow != Overflow::nan;
  if (saturates) return with_sign(t, t.largest, x);
  return code(to, t.has_infinity ? std::copysign(infinity, x) : std::copysign(Real(NAN), x));
}

}  // namespace

const char* name(DType type) { return about(type).name; }
int bytes(DType type) { return about(type).bytes; }
bool is_float(DType type) { return about(type).fraction_bits > 0; }

Real value(DType type, uint64_t code) {
  const Type& t = about(type);
  if (type == DType::float8_e8m0fnu)
    return code == 255 ? NAN : std::ldexp(Real{1}, int(code) - 127);
  const bool is_negative = t.is_signed && code >= sign_of(t);
  if (!is_float(type)) return Real(code) - (is_negative ? 2 * Real(sign_of(t)) : 0);
  if (is_fnuz(t) && code == t.nan) return Real(NAN);
  const uint64_t magnitude = code & (sign_of(t) - 1);
  Real size = NAN;
  if (magnitude <= t.largest) size = size_of(t, magnitude);
  if (t.has_infinity && magnitude == t.largest + 1) size = infinity;
  return is_negative ? -size : size;
}

bool is_nan(DType type, uint64_t code) { return std::isnan(value(type, code)); }
bool is_infinite(DType type, uint64_t code) { return std::isinf(value(type, code)); }

uint64_t code(DType type, Real value) {
  const Type& t = about(type);
  if (!is_float(type)) {
    const Real wrapped = value < 0 ? value + 2 * Real(sign_of(t)) : value;
    return wrapped >= 0 && wrapped < 0x1p64L ? uint64_t(wrapped) : 0;  // no call takes the others
  }
  return with_sign(t, std::isnan(value) ? t.nan : search(t, std::fabs(value)), value);
}

uint64_t cast(DType to, DType from, uint64_t input, Overflow overflow) {
  const Real x = value(from, input);
  return is_exact(to, from) ? code(to, x) : narrow(to, x, overflow);
}

uint16_t noise(uint64_t seed, uint64_t step, uint64_t position) {
  constexpr uint64_t word = uint64_t{1} << 32;
  uint64_t a = position / 8 % word;
  uint64_t b = position / 8 / word;
  uint64_t c = step % word;
  uint64_t d = step / word;
  uint64_t low_key = seed % word;
  uint64_t high_key = seed / word;
  for (int round = 0; round < 10; ++round) {
    const uint64_t of_a = a * 3528531795;
    const uint64_t of_c = c * 3449720151;
    a = (of_c / word) ^ b ^ low_key;
    b = of_c % word;
    c = (of_a / word) ^ d ^ high_key;
    d = of_a % word;
    low_key = (low_key + 2654435769) % word;
    high_key = (high_key + 3144134277) % word;
  }
  const uint64_t both = std::array{a, b, c, d}[position % 8 / 2];
  return uint16_t(position % 2 == 0 ? both % 65536 : both / 65536);
}

Real round_stochastically(int fraction_bits, int smallest_exponent, Real x, uint16_t noise) {
  if (x == 0 || !std::isfinite(x)) return x;
  const Real gap = std::ldexp(Real{1}, std::max(std::ilogb(x) - fraction_bits, smallest_exponent));
  const Real below = std::floor(std::fabs(x) / gap) * gap;
  const bool goes_up = (std::fabs(x) - below) / gap >= 1 - Real(noise) / 65536;
  return std::copysign(goes_up ? below + gap : below, x);
}

Real round_stochastically(DType type, Real x, uint16_t noise) {
  return round_stochastically(about(type).fraction_bits, about(type).smallest_exponent, x, noise);
}

uint64_t cast(DType to, DType from, uint64_t input, Overflow overflow, uint16_t noise) {
  const Real x = value(from, input);
  if (is_exact(to, from)) return code(to, x);
  return narrow(to, round_stochastically(to, x, noise), overflow);
}

uint64_t pick(Side side, DType type, NanPolicy nan, uint64_t a, uint64_t b) {
  const Real x = value(type, a);
  const Real y = value(type, b);
  if (nan == NanPolicy::ignore && std::isnan(x) != std::isnan(y)) return std::isnan(x) ? b : a;
  if (std::isnan(x) || std::isnan(y)) return about(type).nan;
  if (x == y) return std::signbit(x) == (side == Side::min) ? a : b;
  return beats(side, x, y) ? a : b;
}

uint64_t identity(Side side, DType type, NanPolicy nan) {
  if (is_float(type) && nan == NanPolicy::ignore) return about(type).nan;
  const Type& t = about(type);
  if (is_float(type)) return with_sign(t, top_magnitude(t), side == Side::max ? -1 : 1);
  return code(type, side == Side::max ? lowest_integer(type) : highest_integer(type));
}

int64_t winner(Side side, DType type, NanPolicy nan, std::span<const uint64_t> codes) {
  int64_t best = codes.empty() ? -1 : 0;
  Real best_value = NAN;
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    const Real x = value(type, codes[i]);
    if (std::isnan(x) && nan == NanPolicy::propagate) return i;
    if (!std::isnan(x) && (std::isnan(best_value) || beats(side, x, best_value))) {
      best = i;
      best_value = x;
    }
  }
  return best;
}

Neighbours neighbours(DType type, Real x) {
  const Type& t = about(type);
  if (!is_float(type)) {
    const Real lowest = lowest_integer(type);
    const Real highest = highest_integer(type);
    Neighbours found;
    if (x >= lowest) found.below = code(type, std::min(std::floor(x), highest));
    if (x <= highest) found.above = code(type, std::max(std::ceil(x), lowest));
    return found;
  }
  const Real size = std::fabs(x);
  const uint64_t inner = std::isinf(x) ? top_magnitude(t) : std::min(search(t, size), t.largest);
  const uint64_t outer = value(type, inner) == size ? inner : inner + 1;
  const std::optional<uint64_t> toward = with_sign(t, inner, x);
  const auto away =
      outer <= top_magnitude(t) ? std::optional(with_sign(t, outer, x)) : std::nullopt;
  return std::signbit(x) ? Neighbours{away, toward} : Neighbours{toward, away};
}

uint64_t nearest(DType type, Real x) {
  const Type& t = about(type);
  if (std::isnan(x)) return t.nan;
  return with_sign(t, std::min(search_nearest(t, std::fabs(x)), top_magnitude(t)), x);
}

}  // namespace nan8::oracle
