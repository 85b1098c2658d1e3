#include "tests/support/scaling_oracle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <map>

namespace nan8::oracle {
namespace {

using enum DType;
constexpr Real smallest_scale = 0x1p-127L;
constexpr Real largest_power = 0x1p127L;
constexpr std::array<Real, 8> fp4_values{0, 0.5, 1, 1.5, 2, 3, 4, 6};

/// Real has over twice float32's digits, so a product or quotient is as if rounded once.
float rounded(Real x) { return float(x); }

Real largest(DType type) {
  static const auto table = [] {
    std::map<DType, Real> values;
    for (auto each = DType::float64; is_float(each); each = DType(int(each) + 1)) {
      const uint64_t top = identity(Side::min, each, NanPolicy::propagate);
      values[each] = value(each, is_infinite(each, top) ? top - 1 : top);
    }
    return values;
  }();
  return table.at(type);
}

Real bound_of(const Recipe& recipe) {
  if (recipe.bound) return *recipe.bound;
  return recipe.format == float4_e2m1fn_x2 ? fp4_values.back() : largest(recipe.format);
}

/// `a` with no more digits than the format has. A tie goes up.
Real shortened(DType format, Real a) {
  if (a == 0) return 0;
  const uint64_t per_binade = format == float4_e2m1fn_x2 ? 2 : code(format, 2) - code(format, 1);
  const Real gap = std::ldexp(Real{1}, std::ilogb(a)) / Real(per_binade);
  return std::round(a / gap) * gap;
}

uint64_t nearest_fp4(Real y) {
  uint64_t best = 0;
  for (uint64_t code = 1; code < fp4_values.size(); ++code) {
    const Real middle = (fp4_values[code - 1] + fp4_values[code]) / 2;
    if (std::fabs(y) > middle || (std::fabs(y) == middle && code % 2 == 0)) best = code;
  }
  return std::signbit(y) ? best + 8 : best;
}

}  // namespace

Real scale_value(DType scale_type, uint64_t code) {
  if (scale_type != float8_e8m0fnu) return value(scale_type, code);
  return code == 0xff ? Real(NAN) : std::ldexp(smallest_scale, int(code));
}

uint64_t scale_code(DType scale_type, Real scale) {
  if (scale_type != float8_e8m0fnu) return code(scale_type, scale);
  return std::isnan(scale) ? 0xff : std::ilogb(scale / smallest_scale);
}

uint64_t doubled_scale(DType scale_type, uint64_t code) {
  const Real scale = scale_value(scale_type, code);
  if (!std::isfinite(scale)) return code;
  const Real most = scale_type == float8_e8m0fnu ? largest_power : largest(scale_type);
  return scale_code(scale_type, std::fabs(2 * scale) <= most ? 2 * scale : Real(NAN));
}

bool is_good_scale(Real scale) { return smallest_scale <= scale && scale <= FLT_MAX; }

Real as_float32(Real x) {
  return std::isfinite(x) ? rounded(std::clamp<Real>(x, -FLT_MAX, FLT_MAX)) : x;
}

Real code_value(DType format, uint64_t code) {
  if (format != float4_e2m1fn_x2) return value(format, code);
  return code < 8 ? fp4_values.at(code) : -fp4_values.at(code - 8);
}

bool spoils_block(const Recipe& recipe, Real x) {
  return recipe.format == float4_e2m1fn_x2 &&
         (std::isnan(x) || (std::isinf(x) && recipe.overflow != Overflow::saturate_inf));
}

Real choose_scale(const Recipe& recipe, Real amax) {
  const bool is_e8m0 = recipe.scale_type == float8_e8m0fnu;
  const Real a = std::min(amax, Real{rounded(recipe.amax_limit.value_or(INFINITY))});
  const Real least = rounded(recipe.min_scale.value_or(is_e8m0 ? 0x1p-127 : 0x1p-126));
  const Real bound = bound_of(recipe);
  const auto stored = [&](Real scale) {
    const DType type = recipe.scale_type;
    return value(type, nearest(type, std::min(std::max(as_float32(scale), least), largest(type))));
  };
  if (recipe.rule == ScaleRule::exact || (recipe.rule == ScaleRule::by_scale_type && !is_e8m0))
    return stored(a / bound);
  if (recipe.rule == ScaleRule::reciprocal) return stored(a * rounded(1 / bound));
  const Real power_above_bound = std::ldexp(Real{2}, std::ilogb(bound));
  const bool is_even =
      recipe.rule == ScaleRule::pow2_even ||
      (recipe.rule == ScaleRule::by_scale_type && recipe.format == float4_e2m1fn_x2);
  const Real floored = is_even ? shortened(recipe.format, a) : a;
  const auto is_too_small = [&](Real scale) {
    return is_even || recipe.rule == ScaleRule::pow2_floor ? scale * power_above_bound <= floored
                                                           : scale * bound < a;
  };
  Real scale = smallest_scale;
  while (scale < largest_power && (scale < least || is_too_small(scale))) scale *= 2;
  return scale;
}

uint64_t quantize(const Recipe& recipe, Real x, Real scale, std::optional<uint16_t> noise) {
  const bool is_fp4 = recipe.format == float4_e2m1fn_x2;
  if (!is_good_scale(scale)) return is_fp4 ? 0 : code(recipe.format, Real(NAN));
  Real y = x;
  if (std::isfinite(x)) y = rounded(recipe.divide ? x / scale : x * rounded(1 / scale));
  const bool clamps = std::isinf(x) ? recipe.overflow == Overflow::saturate_inf
                                    : std::isfinite(x) && recipe.overflow != Overflow::nan;
  if (clamps) y = std::clamp(y, -bound_of(recipe), bound_of(recipe));
  if (is_fp4) return nearest_fp4(noise ? round_stochastically(1, -1, y, *noise) : y);
  const auto bits = std::bit_cast<uint32_t>(rounded(y));
  return noise ? cast(recipe.format, float32, bits, recipe.overflow, *noise)
               : cast(recipe.format, float32, bits, recipe.overflow);
}

uint64_t dequantize(DType to, Real q, Real scale) {
  if (std::isnan(q * scale)) return code(to, Real(NAN));
  if (std::isinf(q * scale)) return code(to, q * scale);
  return nearest(to, std::clamp(as_float32(q * scale), -largest(to), largest(to)));
}

}  // namespace nan8::oracle
