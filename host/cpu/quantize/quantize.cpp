#include <algorithm>
#include <cstring>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/quantize/quantize.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/quantize/apply_scales-inl.hpp"
#include "host/cpu/quantize/dequantize.hpp"
#include "host/cpu/quantize/fp4-inl.hpp"
#include "host/cpu/quantize/measure-inl.hpp"
#include "host/cpu/quantize/round_trip-inl.hpp"
#include "host/cpu/quantize/tile_scales.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/narrow-inl.hpp"
#include "host/cpu/simd/stochastic-inl.hpp"
#include "host/plan/backends.hpp"
#include "nan8/rules/stochastic.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// The two ways of rounding. Each takes two vectors of scaled values to one of bfloat16, which
/// Narrow then rounds to the nearest code.
struct ToNearest {
  HWY_INLINE Vec<uint16_t> operator()(Vec<float> first, Vec<float> second, int64_t) const {
    return halve_to_odd(as<uint32_t>(first), as<uint32_t>(second));
  }
};

struct Stochastically {
  StochasticRounding round;
  const uint16_t* noise;

  HWY_INLINE Vec<uint16_t> operator()(Vec<float> first, Vec<float> second, int64_t number) const {
    return upper_halves(as<uint32_t>(round(first, noise + number)),
                        as<uint32_t>(round(second, noise + number + lanes<float>)));
  }
};

/// Scales, clamps and rounds a vector of codes' worth of elements. A product that overflows float32
/// must still saturate, so an element counts as NaN or Inf only if it was one before scaling too.
template <class From, class Rounding>
class Quantize {
 public:
  using In = BitsOf<From>;
  using Out = uint8_t;
  static constexpr int64_t width = lanes<Out>;

  Quantize(const QuantizeJob& job, const Narrow<bfloat16>& narrow, const Rounding& rounding)
      : narrow_(narrow),
        rounding_(rounding),
        disregard_element_(splat<int16_t>(job.overflow == Overflow::nan ? 0x7fff : 1)),
        divides_(job.divide) {}

  template <class Factors>
  HWY_INLINE void operator()(const In* x, Factors factor_at, Out* out, bool non_temporal,
                             int64_t number) const {
    store_vectors<Out>(
        upper_halves(codes(x, factor_at, number, 0), codes(x, factor_at, number, width / 2)), out,
        non_temporal);
  }

 private:
  HWY_INLINE Vec<float> scale(Vec<float> x, Vec<float> factor) const {
    return HWY_UNLIKELY(divides_) ? hn::Div(x, factor) : hn::Mul(x, factor);
  }

  template <class Factors>
  HWY_INLINE Vec<uint16_t> codes(const In* x, Factors factor_at, int64_t number, int64_t at) const {
    const Vec<float> first = load_floats<From>(x + at);
    const Vec<float> second = load_floats<From>(x + at + lanes<float>);
    const Vec<uint16_t> scaled = rounding_(
        scale(first, factor_at(at)), scale(second, factor_at(at + lanes<float>)), number + at);
    Vec<uint16_t> element;
    if constexpr (std::is_same_v<From, bfloat16>) {
      element = load(x + at);
    } else {
      element = upper_halves(as<uint32_t>(first), as<uint32_t>(second));
    }
    const Vec<int16_t> judged = hn::Min(narrow_.magnitude_of(scaled),
                                        hn::Or(narrow_.magnitude_of(element), disregard_element_));
    return narrow_.code_in_upper_byte(scaled, judged);
  }

  Narrow<bfloat16> narrow_;
  Rounding rounding_;
  /// ORed into the element's magnitude. All ones leave the verdict to the scaled value alone. The
  /// last bit is always set, since a NaN whose payload was cut off would pass for Inf.
  Vec<int16_t> disregard_element_;
  bool divides_;
};

Narrow<bfloat16> narrowing_for(const QuantizeJob& job) {
  const rules::Format to = rules::format_of(job.to);
  rules::NarrowingLimits<uint16_t> limits(to, rules::format_of(DType::bfloat16), job.overflow);
  if (job.overflow != Overflow::nan) limits.ceiling = job.choose_scale.bound >> 16;
  return {to, limits};
}

/// The tile with the reciprocals of its scales.
TileRows inverted(TileRows rows) {
  for (int64_t i = 0; i < rows.blocks(); i += lanes<float>) {
    const Vec<float> scales = as<float>(load(rows.scales + i));
    store<uint32_t>(as<uint32_t>(hn::Div(splat<float>(1), scales)), rows.factors + i);
  }
  rows.scales = rows.factors;
  return rows;
}

void zero_spoiled_blocks(const TileRows& rows) {
  uint32_t greatest = 0;
  for (const uint32_t scale : std::span(rows.scales, rows.blocks()))
    greatest = std::max(greatest, scale);
  if (greatest != f32::nan) return;
  for_each_run(rows, [&](int64_t block, int64_t row, int64_t column, int64_t count) {
    if (rows.scales[block] == f32::nan)
      std::memset(rows.codes + row * rows.dense_stride() + column, 0, count);
  });
}

/// What a call does with each tile.
template <class From>
class TileQuantizer {
 public:
  TileQuantizer(const nan8_context& context, const QuantizeJob& job)
      : narrow_(narrowing_for(job)),
        context_(context),
        job_(job),
        choose_scale_(job.choose_scale),
        is_fp4_(job.to == DType::float4_e2m1fn_x2) {
    if (job.amax_limit != nullptr)
      choose_scale_.amax_limit = std::min(*job.amax_limit, f32::largest);
  }

  TileWalk::Needs needs() const {
    return {job_.dequantizes ? int{sizeof(From)} : 1, sizeof(From), needs_codes(), job_.noise};
  }

  /// Whichever loop is the last to read a tile prefetches the next tile.
  void measure(Pass pass, const TileRows& rows) const {
    pass.applies ? Measure<From>::template run<false>(choose_scale_, rows)
                 : Measure<From>::template run<true>(choose_scale_, rows);
    if (is_fp4_ && !Measure<From>::survey(rows).is_finite)
      Measure<From>::mark_spoiled_blocks(job_.overflow, rows);
  }

  void apply(const TileRows& rows) const {
    if (job_.amax_out != nullptr)
      raise_to(*job_.amax_out, int32_t(Measure<From>::survey(rows).amax));
    if (!needs_codes()) return encode(rows);
    // Measuring has made NaN the scale of any fp4 block that the fast path would get wrong.
    if (RoundTrip<From>::serves(job_, rows) && (is_fp4_ || Measure<From>::survey(rows).is_finite))
      return RoundTrip<From>::run(job_, rows, with_factors(rows).scales);
    encode(rows.into_codes());
    if (job_.dequantizes) {
      if (is_fp4_) recode_fp4(rows);
      tile_dequantizer(context_)(job_.from, job_.to, rows.out_of_codes());
    } else {
      zero_spoiled_blocks(rows);
      pack_fp4(rows);
    }
  }

 private:
  bool needs_codes() const { return is_fp4_ || job_.dequantizes; }

  TileRows with_factors(const TileRows& rows) const { return job_.divide ? rows : inverted(rows); }

  void encode(const TileRows& scaled) const {
    const TileRows rows = with_factors(scaled);
    if constexpr (rules::can_round_stochastically(rules::format_of(dtype_of<From>))) {
      if (rows.noise != nullptr) {
        const Stochastically rounding{StochasticRounding(rules::format_of(job_.to)), rows.noise};
        return apply_scales(Quantize<From, Stochastically>(job_, narrow_, rounding), rows);
      }
    }
    apply_scales(Quantize<From, ToNearest>(job_, narrow_, {}), rows);
  }

  Narrow<bfloat16> narrow_;
  const nan8_context& context_;
  const QuantizeJob& job_;
  rules::ChooseScale choose_scale_;
  bool is_fp4_;
};

void run_quantize(const nan8_context& context, const QuantizeJob& job) {
  with_wide_float_type(job.from, [&]<class From>(From) HWY_ATTR {
    const TileQuantizer<From> quantizer(context, job);
    const TileWalk walk(context, job.operands, quantizer.needs());
    const auto run_pass = [&](Pass pass) HWY_ATTR {
      walk.run(
          pass, [&](const TileRows& rows) HWY_ATTR { quantizer.measure(pass, rows); },
          [&](const TileRows& rows) HWY_ATTR { quantizer.apply(rows); });
    };
    if (job.is_static) return run_pass({.measures = 0, .applies = 1});
    const bool takes_one_pass = !walk.tiles().cuts_blocks() && !job.operands.planes_share_scales();
    if (!takes_one_pass || job.operands.has_padding()) run(context, job.reset_scales);
    if (takes_one_pass) return run_pass({.measures = 1, .applies = 1});
    run_pass({.measures = 1, .applies = 0});
    run_pass({.measures = 0, .applies = 1});
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const QuantizeJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_quantize))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
