/// Seeded inputs that are rich in ties and special values.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "tests/support/oracle.hpp"

namespace nan8::testing {

using oracle::Codes;
using oracle::Real;
using oracle::Side;
using Shape = std::vector<int64_t>;

inline constexpr std::array fp8_types{DType::float8_e4m3fn, DType::float8_e5m2,
                                      DType::float8_e4m3fnuz, DType::float8_e5m2fnuz};
inline constexpr std::array wide_float_types{DType::float64, DType::float32, DType::float16,
                                             DType::bfloat16};
std::span<const DType> float_types();
std::span<const DType> number_types();
inline constexpr std::array one_type_per_width{DType::float8_e4m3fn, DType::bfloat16,
                                               DType::float32, DType::float64};
inline constexpr std::array overflows{Overflow::saturate, Overflow::saturate_inf, Overflow::nan};
inline constexpr std::array nan_policies{NanPolicy::propagate, NanPolicy::ignore};
inline constexpr std::array sides{Side::max, Side::min};

/// Every code of an 8- or 16-bit type.
Codes every_code(DType type);

/// Zeros, ends of ranges, subnormals, Infs, and quiet and signalling NaNs, of both signs.
Codes edge_codes(DType type);

Codes codes_of(DType type, std::initializer_list<Real> values);

int64_t size_of(const Shape& shape);

class Random {
 public:
  explicit Random(uint64_t seed) : bits_(seed) {}

  /// A fuzzer's bytes make the choices, for as long as they last.
  explicit Random(std::span<const uint8_t> tape) : bits_(tape.size()), tape_(tape) {}

  uint64_t bits() { return bits_(); }
  int64_t between(int64_t low, int64_t high);
  bool one_in(int64_t n) { return between(1, n) == 1; }

  /// From 1 to `most`, with every power of two as likely as the next.
  int64_t length(int64_t most);

  template <class Range>
  auto among(const Range& range) {
    return range[between(0, std::ssize(range) - 1)];
  }

  /// In one of several styles: any bits, a few values, edges, or rising; often with rare NaNs.
  Codes codes(DType type, int64_t count);

  /// Up to `most_rank` axes and about `most_elements` elements.
  Shape shape(int most_rank, int64_t most_elements);

  /// Some distinct axes in any order, counted from either end.
  Shape axes(int64_t rank);

  /// Axes that may be permuted, padded, stepped and reversed, and for an input repeated.
  Shape strides(const Shape& shape, bool may_repeat);

 private:
  std::mt19937_64 bits_;
  std::span<const uint8_t> tape_;
};

}  // namespace nan8::testing
