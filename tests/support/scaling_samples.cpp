#include "tests/support/scaling_samples.hpp"

#include <cmath>

namespace nan8::testing {

using enum DType;

Array ScalingSamples::activations(DType type, const Layout& layout, Random& random) const {
  if (random.one_in(4)) return array(type, layout, random);
  const Codes edges = edge_codes(type);
  const int64_t edge_rarity = random.length(1 << 16);
  const uint64_t binade = oracle::code(type, 2) - oracle::code(type, 1);
  const uint64_t sign = edges[1];
  uint64_t level = oracle::code(type, 0x1p-8);
  Codes codes(size_of(layout.shape));
  for (uint64_t& code : codes) {
    if (random.one_in(50)) level = oracle::code(type, 0x1p-12) + random.bits() % (12 * binade);
    code = level + random.bits() % (12 * binade) + (random.one_in(2) ? sign : 0);
    if (random.one_in(edge_rarity)) code = random.among(edges);
  }
  return {backend(), type, layout, codes};
}

Array ScalingSamples::scales(DType type, const Layout& layout, Random& random) const {
  const bool is_moderate = !random.one_in(3);
  Codes codes(size_of(layout.shape));
  for (uint64_t& code : codes) {
    code = is_moderate ? random.between(0x3a000000, 0x43000000)
                       : random.between(0x00400000, 0x7f7fffff);
    if (type == float16) code = random.between(1, 0x7bff);
    code >>= type == float8_e8m0fnu ? 23 : type == bfloat16 ? 16 : 0;
  }
  return {backend(), type, layout, codes};
}

Recipe ScalingSamples::any_recipe(Random& random) {
  Recipe recipe{random.among(fp8_types),
                random.among(std::array{float32, bfloat16, float8_e8m0fnu}),
                ScaleRule(random.between(0, 5))};
  if (recipe.scale_type == float8_e8m0fnu &&
      (recipe.rule == ScaleRule::exact || recipe.rule == ScaleRule::reciprocal))
    recipe.rule = {};
  if (random.one_in(3))
    recipe.bound = double(oracle::value(recipe.format, random.between(1, 0x7b)));
  if (random.one_in(4)) recipe.amax_limit = std::ldexp(1.2, int(random.between(-10, 10)));
  if (random.one_in(4))
    recipe.min_scale = std::ldexp(random.one_in(2) ? 1 : 1.3, int(random.between(-127, 0)));
  recipe.divide = random.one_in(3);
  recipe.overflow = random.among(overflows);
  return recipe;
}

Recipe ScalingSamples::any_fp4_recipe(Random& random) {
  using enum ScaleRule;
  Recipe recipe = any_recipe(random);
  recipe.format = float4_e2m1fn_x2;
  recipe.scale_type = float8_e8m0fnu;
  recipe.rule = random.among(std::array{by_scale_type, pow2_ceil, pow2_floor, pow2_even});
  if (recipe.bound) recipe.bound = double(oracle::code_value(recipe.format, random.between(1, 7)));
  if (recipe.overflow == Overflow::nan) recipe.overflow = Overflow::saturate;
  return recipe;
}

Block ScalingSamples::any_block(Random& random) {
  const auto extent = [&] {
    const std::array<int64_t, 5> choices{-1, 1, int64_t{1} << random.between(1, 8),
                                         random.length(300), 32};
    return random.among(choices);
  };
  return random.one_in(8) ? per_tensor : Block{extent(), extent()};
}

}  // namespace nan8::testing
