/// What the encoders that take any scale do before they round: divide by it, and clamp.
#pragma once

#include "hip/quantize/layout.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend::quantization {

using device::instructions::Floats;

/// The values of a pack of `N` elements.
template <int N>
using Quads = std::array<Floats, size_t{N / 4}>;

/// What most calls want: the chip's own e4m3, multiplied, clamped and rounded to nearest.
class PlainRecipe {
  using Family = device::instructions::Family;

 public:
  static constexpr bool exists = device::instructions::family != Family::none;

  explicit PlainRecipe(const QuantizeJob& job) {
    const bool is_plain = job.overflow != Overflow::nan && !job.divide && !job.noise;
    is_wanted_ = {is_plain && job.to == DType::float8_e4m3fn,
                  is_plain && job.to == DType::float8_e4m3fnuz};
  }

  __device__ bool is_wanted() const {
    return scalar_copy(is_wanted_[device::instructions::family == Family::fnuz]);
  }

 private:
  std::array<Flag, 2> is_wanted_;  ///< on a chip of the OCP family, and on one of the FNUZ family
};

/// The fast path is `multiply` and then `finish`. It is right unless there is a NaN, an Inf, an
/// overflow or an odd scale, each of which shows in `sums_`.
class Scaling {
 public:
  /// The reciprocal is NaN for a scale that the fast path can't take.
  struct Factor {
    float scale;
    float reciprocal;
  };

  /// What the general path gives. The values that are in range still have to be rounded.
  template <int N>
  struct Exact {
    Quads<N> clamped;
    Pack<uint8_t, N> exceptions;  ///< the code of each NaN and overflow, and 0 for the others
    Pack<uint8_t, N> replaced;    ///< FF where there is an exception

    __device__ Pack<uint8_t, N> with_exceptions(Pack<uint8_t, N> codes) const {
#pragma unroll
      for (int q = 0; q < N / 4; ++q)
        codes.words[q] = (codes.words[q] & ~replaced.words[q]) | exceptions.words[q];
      return codes;
    }
  };

  explicit Scaling(const QuantizeJob& job) : divides_(job.divide) {
    constexpr rules::Format float32 = rules::format_of(DType::float32);
    const rules::Format to = rules::format_of(job.to);
    least_scale_ = job.divide ? rules::bits_of(0x1p-64F) : rules::smallest_scale;
    scale_range_ = (job.divide ? rules::bits_of(0x1p64F) : rules::f32::largest) - least_scale_;
    ceiling_ = rules::as_float(job.choose_scale.bound);
    last_scaled_ = rules::f32::infinity;
    last_element_ =
        job.overflow == Overflow::saturate_inf ? rules::f32::infinity : rules::f32::largest;
    overflow_code_ = uint32_t(to.largest() + 1);
    nan_code_ = uint32_t(to.nan());
    if (job.overflow != Overflow::nan) return;

    // Past the largest value, noise decides whether a value overflows. So it may then round up to
    // the code after the largest, which is the overflow's own.
    const rules::NarrowingLimits<uint32_t> limits(to, float32, job.overflow);
    ceiling_ = rules::as_float(job.noise ? rules::widen_magnitude(float32, to, overflow_code_)
                                         : limits.ceiling);
    last_scaled_ = job.noise ? limits.ceiling : limits.last_finite;
  }

  __device__ Factor factor(uint32_t scale) const {
    const bool is_usual = scale - least_scale_ <= scale_range_;
    return {rules::as_float(scale), 1 / rules::as_float(is_usual ? scale : rules::f32::nan)};
  }

  template <class T, int N, class FactorOf>
  __device__ Quads<N> multiply(Pack<T, N> x, FactorOf factor_of) {
    Quads<N> scaled;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      Floats reciprocals;
#pragma unroll
      for (int e = 0; e < 4; ++e) reciprocals[e] = factor_of(4 * q + e).reciprocal;
      scaled[q] = device::instructions::multiply(device::detail::to_floats(x, q), reciprocals);
    }
    watch(scaled);
    return scaled;
  }

  /// With the default options, this only clamps.
  template <class T, int N, class FactorOf>
  __device__ Quads<N> finish(Quads<N> scaled, Pack<T, N> x, FactorOf factor_of) {
    if (scalar_copy(divides_)) {
#pragma unroll
      for (int e = 0; e < N; ++e)
        refine(scaled[e / 4][e % 4], device::detail::to_float<T>(x.bits(e)), factor_of(e));
      watch(scaled);
    }
    if (scalar_copy(last_scaled_) < rules::f32::infinity) {
      float greatest = 0;
#pragma unroll
      for (int e = 0; e < N; ++e) greatest = fmaxf(greatest, fabsf(scaled[e / 4][e % 4]));
      if (rules::bits_of(greatest) > last_scaled_) sums_[0] = rules::as_float(rules::f32::nan);
    }
#pragma unroll
    for (Floats& quad : scaled) quad = clamp(quad);
    return scaled;
  }

  /// A NaN gives one of the bounds, so the conversion never sees one.
  __device__ Floats clamp(Floats values) const {
#pragma unroll
    for (float& value : values) value = device::instructions::clamp(value, ceiling_);
    return values;
  }

  __device__ bool was_usual() const {
    return fabsf(sums_[0] + sums_[1]) <= rules::as_float(rules::f32::largest);
  }

  /// If the caller `is_stochastic`, a finite value's overflow is left to its rounding.
  template <class T, int N, class FactorOf>
  __device__ Exact<N> exactly(Pack<T, N> x, FactorOf factor_of, bool is_stochastic) const {
    Exact<N> exact{};
#pragma unroll
    for (int e = 0; e < N; ++e) {
      const Factor factor = factor_of(e);
      const float magnitude = fabsf(device::detail::to_float<T>(x.bits(e)));
      const uint32_t scaled =
          rules::bits_of(divides_ ? magnitude / factor.scale : magnitude * factor.reciprocal);
      const uint32_t sign = x.bits(e) >> (8 * sizeof(T) - 1);
      exact.clamped[e / 4][e % 4] =
          rules::as_float(min_of(scaled, rules::bits_of(ceiling_)) | sign << 31);

      uint32_t code = 0;
      if (rules::bits_of(magnitude) > last_element_ || (scaled > last_scaled_ && !is_stochastic))
        code = overflow_code_ | sign << 7;
      if (rules::bits_of(magnitude) > rules::f32::infinity) code = nan_code_ | sign << 7;
      if (!rules::is_good_scale(rules::bits_of(factor.scale))) code = nan_code_;
      exact.replaced.set_bits(e, code != 0 ? 0xff : 0);
      exact.exceptions.set_bits(e, code);
    }
    return exact;
  }

 private:
  /// Adds the values' products to `sums_`.
  template <size_t Count>
  __device__ void watch(const std::array<Floats, Count>& scaled) {
#pragma unroll
    for (const Floats& quad : scaled) {
#pragma unroll
      for (int e = 0; e < 2; ++e) sums_[e] = fmaf(quad[e], quad[e + 2], sums_[e]);
    }
  }

  /// Turns x * reciprocal into the correctly rounded x / scale, in a third of the instructions of a
  /// division. It is corrected twice by its remainder: to within a unit in the last place, and
  /// then, by Markstein's theorem, to the nearest float. With the scale between 2^-64 and 2^64, no
  /// remainder underflows unless the quotient is far too small to matter. The signs keep -0.
  static __device__ void refine(float& quotient, float x, Factor factor) {
#pragma unroll
    for (int i = 0; i < 2; ++i)
      quotient = fmaf(-fmaf(quotient, factor.scale, -x), factor.reciprocal, quotient);
  }

  Flag divides_;
  uint32_t least_scale_;  ///< with `scale_range_`, the scales that the fast path takes
  uint32_t scale_range_;
  float ceiling_;
  uint32_t last_scaled_;   ///< a scaled magnitude above this overflows, or with noise may do so
  uint32_t last_element_;  ///< an element above this overflows, whatever its scale
  uint32_t overflow_code_;
  uint32_t nan_code_;

  /// Sums of products of the scaled values: the cheapest way to notice that one wasn't finite.
  std::array<float, 2> sums_{};
};

}  // namespace nan8::gpu_backend::quantization
