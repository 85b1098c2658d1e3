/// The right answers for quantization, in real numbers. Each float32 step is a search of the type.
#pragma once

#include "tests/support/oracle.hpp"

namespace nan8::oracle {

struct Recipe {
  DType format = DType::float8_e4m3fn;
  DType scale_type = DType::float32;
  ScaleRule rule = ScaleRule::by_scale_type;
  std::optional<double> bound = std::nullopt;
  std::optional<double> amax_limit = std::nullopt;
  std::optional<double> min_scale = std::nullopt;
  bool divide = false;
  Overflow overflow = Overflow::saturate;
};

Real scale_value(DType scale_type, uint64_t code);
uint64_t scale_code(DType scale_type, Real scale);

/// Inf and NaN stay as they are, and a scale too large to double becomes NaN.
uint64_t doubled_scale(DType scale_type, uint64_t code);

bool is_good_scale(Real scale);

/// What the library computes with: the nearest float32, which is finite if `x` is.
Real as_float32(Real x);

Real choose_scale(const Recipe& recipe, Real amax);
uint64_t quantize(const Recipe& recipe, Real x, Real scale);
uint64_t dequantize(DType to, Real q, Real scale);

}  // namespace nan8::oracle
