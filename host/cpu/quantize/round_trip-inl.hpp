/// The fast path of fake_quantize, which rounds in float32 and never makes a code.
#if defined(NAN8_CPU_ROUND_TRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_ROUND_TRIP_INL
#undef NAN8_CPU_ROUND_TRIP_INL
#else
#define NAN8_CPU_ROUND_TRIP_INL
#endif

#include "host/cpu/quantize/apply_scales-inl.hpp"
#include "host/cpu/quantize/dequantize.hpp"
#include "host/cpu/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Scales finite elements, clamps them, rounds them to nearest, and scales them back.
///
/// The adder does the rounding. e4m3fn's values from 16 to 32 are 2 apart, and so are the floats
/// around 1.5 * 2^24. Adding that to 17.2 and subtracting it again therefore leaves 18.
template <class T>
class RoundTrip {
 public:
  using In = BitsOf<T>;
  using Out = In;
  static constexpr int64_t width = 2 * lanes<float>;

  /// Whether it is right for a tile whose elements are finite.
  static bool serves(const QuantizeJob& job, const TileRows& rows) {
    return job.dequantizes && !job.noise && job.overflow != Overflow::nan &&
           has_vectors_within_blocks(rows) &&
           are_scales_moderate(rows, job.choose_scale.bound, rules::largest_dequantized<T>);
  }

  /// `factors` are the scales' reciprocals, unless the job divides.
  static void run(const QuantizeJob& job, const TileRows& rows, const uint32_t* factors) {
    const int shift = bits_for(rows.block_columns);
    apply_to_bands(RoundTrip(job), rows, [&](int64_t band) HWY_ATTR {
      const int64_t first = band * rows.blocks_across;
      return [shift, there = factors + first, back = rows.scales + first](int64_t at) HWY_ATTR {
        return Factors{as<float>(splat<uint32_t>(there[at >> shift])),
                       as<float>(splat<uint32_t>(back[at >> shift]))};
      };
    });
  }

  template <class FactorsAt>
  HWY_INLINE void operator()(const In* x, FactorsAt factors_at, Out* out, bool non_temporal,
                             int64_t) const {
    store_floats<T>(result(load_floats<T>(x), factors_at(0)),
                    result(load_floats<T>(x + lanes<float>), factors_at(lanes<float>)), out,
                    non_temporal);
  }

 private:
  struct Factors {
    Vec<float> there;
    Vec<float> back;
  };

  explicit RoundTrip(const QuantizeJob& job) : divides_(job.divide) {
    const rules::Format to = rules::format_of(job.to);
    highest_ = splat<float>(rules::as_float(job.choose_scale.bound));
    lowest_ = hn::Neg(highest_);
    first_normal_ = splat<int32_t>((f32::bias + 1 - to.bias) << f32::mantissa_bits);
    to_addend_ = splat<int32_t>(((f32::mantissa_bits - to.mantissa_bits) << f32::mantissa_bits) +
                                f32::smallest_normal / 2);
    sign_of_zero_ = splat<uint32_t>(to.has_negative_zero() ? f32::sign : 0);
  }

  NAN8_INLINE_IF_SIMD Vec<uint32_t> result(Vec<float> x, Factors factors) const {
    const Vec<float> scaled =
        HWY_UNLIKELY(divides_) ? hn::Div(x, factors.there) : hn::Mul(x, factors.there);
    const Vec<float> y = hn::Max(hn::Min(scaled, highest_), lowest_);
    const Vec<int32_t> binade = hn::And(as<int32_t>(y), splat<int32_t>(f32::infinity));
    const Vec<float> addend = as<float>(hn::Add(hn::Max(binade, first_normal_), to_addend_));
    const Vec<float> rounded = hn::Sub(hn::Add(y, addend), addend);  // +0, if it is a zero
    return hn::OrAnd(as<uint32_t>(hn::Mul(rounded, factors.back)), as<uint32_t>(x), sign_of_zero_);
  }

  Vec<float> highest_;
  Vec<float> lowest_;
  Vec<int32_t> first_normal_;
  Vec<int32_t> to_addend_;  ///< takes a power of two's bits to those of its binade's addend
  Vec<uint32_t> sign_of_zero_;
  bool divides_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
