#include "host/cpu/quantize/dequantize.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/quantize/dequantize.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/quantize/apply_scales-inl.hpp"
#include "host/cpu/quantize/fp4-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/floats-inl.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/cpu/simd/widen-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// rules::dequantize on vectors. A tile whose scales are all positive, and too small for any code
/// to saturate, needs only the multiplication.
template <class To>
struct Dequantize {
  using In = uint8_t;
  using Out = BitsOf<To>;
  static constexpr int64_t width = lanes<In>;

  Quiet<uint8_t> quiet;
  Widen<float> widen;
  bool needs_only_product;

  HWY_INLINE Vec<uint32_t> scale(Vec<uint32_t> q, Vec<float> factor) const {
    const Vec<uint32_t> product = as<uint32_t>(hn::Mul(as<float>(q), factor));
    if (HWY_LIKELY(needs_only_product)) return product;
    const Vec<int32_t> infinity = splat<int32_t>(f32::infinity);
    const Vec<int32_t> ceiling =
        select(hn::Lt(hn::Max(magnitude_of(q), magnitude_of(factor)), infinity),
               splat<int32_t>(rules::largest_dequantized<To>), infinity);
    const Vec<int32_t> saturated = hn::OrAnd(hn::Min(magnitude_of(product), ceiling),
                                             as<int32_t>(product), splat<int32_t>(f32::sign));
    return as<uint32_t>(
        select(hn::Gt(magnitude_of(product), infinity), splat<int32_t>(f32::nan), saturated));
  }

  template <class Factors>
  HWY_INLINE void operator()(const In* codes, Factors factor_at, Out* out, bool non_temporal,
                             int64_t) const {
    constexpr int64_t n = lanes<float>;
    auto [a, b, c, d] = widen(quiet(load(codes)));
    store_floats<To>(scale(a, factor_at(0)), scale(b, factor_at(n)), out, non_temporal);
    store_floats<To>(scale(c, factor_at(2 * n)), scale(d, factor_at(3 * n)), out + 2 * n,
                     non_temporal);
  }
};

void dequantize_tile(DType to, DType from, const TileRows& rows) {
  const rules::Format format = rules::format_of(from);
  const uint32_t largest_code =
      rules::widen_magnitude(rules::format_of(DType::float32), format, uint32_t(format.largest()));
  const DType fp8 = from == DType::float4_e2m1fn_x2 ? fp4_stand_in : from;
  with_wide_float_type(to, [&]<class To>(To) HWY_ATTR {
    const bool is_moderate =
        are_scales_moderate(rows, largest_code, rules::largest_dequantized<To>);
    apply_scales(Dequantize<To>{Quiet<uint8_t>(rules::Quiet<uint8_t>(rules::format_of(fp8))),
                                Widen<float>(fp8), is_moderate},
                 rows);
  });
}

void run_dequantize(const nan8_context& context, const DequantizeJob& job) {
  const bool unpacks = job.operands.has_nibbles;
  const auto apply = [&](const TileRows& rows) HWY_ATTR {
    if (unpacks) unpack_fp4(rows);
    dequantize_tile(job.to, job.from, unpacks ? rows.out_of_codes() : rows);
  };
  TileWalk(context, job.operands, {rules::format_of(job.to).bytes(), 1, unpacks})
      .run({.measures = 0, .applies = 1}, [](const TileRows&) {}, apply);
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

DequantizeTile tile_dequantizer(const nan8_context& context) {
  return pick_build(context, NAN8_BUILDS_OF(dequantize_tile));
}

void run(const nan8_context& context, const DequantizeJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_dequantize))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
