/// The right answers for quantization, in real numbers. Each float32 step is a search of the type.
#pragma once

#include "tests/support/oracle.hpp"

namespace nan8::oracle {

/// How scales reach a call: as an array in one of the two layouts, or as a number.
enum class ScaleForm : uint8_t { plain, tiles_32x8, number };

/// Only the first eight fields have a bearing on the functions below. The rest say how the checks
/// make their call.
struct Recipe {
  DType format = DType::float8_e4m3fn;
  DType scale_type = DType::float32;
  ScaleRule rule = ScaleRule::by_scale_type;
  std::optional<double> bound = std::nullopt;
  std::optional<double> amax_limit = std::nullopt;
  std::optional<double> min_scale = std::nullopt;
  bool divide = false;
  Overflow overflow = Overflow::saturate;

  ScaleForm form = ScaleForm::plain;
  int64_t spare_rows = 0;  ///< of written scales in the 32x8 layout, beyond the least padding
  bool is_fake = false;
  bool limit_is_array = false;
  std::optional<uint64_t> seed = std::nullopt;
  std::optional<uint64_t> step = std::nullopt;       ///< with one, the seed is passed as an array
  std::optional<double> amax_so_far = std::nullopt;  ///< what amax_out starts with
};

Real scale_value(DType scale_type, uint64_t code);
uint64_t scale_code(DType scale_type, Real scale);

/// Inf and NaN stay as they are, and a scale too large to double becomes NaN.
uint64_t doubled_scale(DType scale_type, uint64_t code);

bool is_good_scale(Real scale);

/// What the library computes with: the nearest float32, which is finite if `x` is.
Real as_float32(Real x);

/// The value of one code. For fp4 that is half a byte.
Real code_value(DType format, uint64_t code);

/// Whether `x` makes its block's scale NaN.
bool spoils_block(const Recipe& recipe, Real x);

Real choose_scale(const Recipe& recipe, Real amax);

/// It rounds stochastically if there is `noise`.
uint64_t quantize(const Recipe& recipe, Real x, Real scale, std::optional<uint16_t> noise);

uint64_t dequantize(DType to, Real q, Real scale);

}  // namespace nan8::oracle
