#include "tests/support/scaling_oracle.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <map>

namespace nan8::oracle {
namespace {

using enum DType;
constexpr Real smallest_scale = 0x1p-127L;
constexpr Real largest_power = 0x1p127L;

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
  return recipe.bound ? *recipe.bound : largest(recipe.format);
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
  const auto is_too_small = [&](Real scale) {
    return recipe.rule == ScaleRule::pow2_floor ? scale * power_above_bound <= a
                                                : scale * bound < a;
  };
  Real scale = smallest_scale;
  while (scale < largest_power && (scale < least || is_too_small(scale))) scale *= 2;
  return scale;
}

uint64_t quantize(const Recipe& recipe, Real x, Real scale) {
  if (!is_good_scale(scale)) return code(recipe.format, Real(NAN));
  Real y = x;
  if (std::isfinite(x)) y = rounded(recipe.divide ? x / scale : x * rounded(1 / scale));
  const bool clamps = std::isinf(x) ? recipe.overflow == Overflow::saturate_inf
                                    : std::isfinite(x) && recipe.overflow != Overflow::nan;
  if (clamps) y = std::clamp(y, -bound_of(recipe), bound_of(recipe));
  return cast(recipe.format, float32, std::bit_cast<uint32_t>(rounded(y)), recipe.overflow);
}

uint64_t dequantize(DType to, Real q, Real scale) {
  if (std::isnan(q * scale)) return code(to, Real(NAN));
  if (std::isinf(q * scale)) return code(to, q * scale);
  return nearest(to, std::clamp(as_float32(q * scale), -largest(to), largest(to)));
}

}  // namespace nan8::oracle
