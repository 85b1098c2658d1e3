/// The right answers, by another method: codes become real numbers, and tables are searched.
/// It shares nothing with the library but the names of the types and policies.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nan8/types.hpp"

namespace nan8::oracle {

/// Holds every float64 and every 64-bit integer exactly.
using Real = long double;
using Codes = std::vector<uint64_t>;

enum class Side : uint8_t { max, min };

const char* name(DType type);
int bytes(DType type);
bool is_float(DType type);

Real value(DType type, uint64_t code);
bool is_nan(DType type, uint64_t code);
bool is_infinite(DType type, uint64_t code);

/// The code of a value that the type has. A NaN gives the quiet one, with its sign if it can.
uint64_t code(DType type, Real value);

uint64_t cast(DType to, DType from, uint64_t input, Overflow overflow);

/// The 16 random bits of the element at a row-major position.
uint16_t noise(uint64_t seed, uint64_t step, uint64_t position);

/// The neighbour of `x` that stochastic rounding chooses, among the numbers that have this many
/// bits after the leading one and are multiples of 2^`smallest_exponent`. They have no largest.
Real round_stochastically(int fraction_bits, int smallest_exponent, Real x, uint16_t noise);

/// The same with a type's precision. The result may be beyond its largest value.
Real round_stochastically(DType type, Real x, uint16_t noise);

/// A cast that rounds stochastically.
uint64_t cast(DType to, DType from, uint64_t input, Overflow overflow, uint16_t noise);

uint64_t pick(Side side, DType type, NanPolicy nan, uint64_t a, uint64_t b);

uint64_t identity(Side side, DType type, NanPolicy nan);

/// -1 if there are no codes.
int64_t winner(Side side, DType type, NanPolicy nan, std::span<const uint64_t> codes);

/// The values of the type on either side of `x`; the same one twice if the type has `x`.
struct Neighbours {
  std::optional<uint64_t> below;
  std::optional<uint64_t> above;
};
Neighbours neighbours(DType type, Real x);

/// To nearest even. Too large a value gives Inf, or the largest where there is none.
uint64_t nearest(DType type, Real x);

}  // namespace nan8::oracle
