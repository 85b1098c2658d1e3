/// The encoder of quantize: it divides by the scale, clamps, and rounds to the nearest fp8 code.
#pragma once

#include "hip/quantize/fp8_format.hpp"
#include "host/plan/quantize/jobs.hpp"

namespace nan8::gpu_backend::quantization {

class Quantize {
  using Floats = device::instructions::Floats;

 public:
  static constexpr bool can_measure = true;

  /// The reciprocal is NaN for a scale that the fast path can't take.
  struct Factor {
    float scale;
    float reciprocal;
  };

  explicit Quantize(const QuantizeJob& job) : to_(job.to), divides_(job.divide) {
    const rules::Format to = rules::format_of(job.to);
    const rules::NarrowingLimits<uint32_t> limits(to, rules::format_of(DType::float32),
                                                  job.overflow);
    const bool clamps = job.overflow != Overflow::nan;
    least_scale_ = job.divide ? rules::bits_of(0x1p-64F) : rules::smallest_scale;
    scale_range_ = (job.divide ? rules::bits_of(0x1p64F) : rules::f32::largest) - least_scale_;
    ceiling_ = rules::as_float(clamps ? job.choose_scale.bound : limits.ceiling);
    const auto is_plain = [&](DType usual) { return clamps && !job.divide && job.to == usual; };
    is_plain_ = {is_plain(DType::float8_e4m3fn), is_plain(DType::float8_e4m3fnuz)};
    last_scaled_ = clamps ? rules::f32::infinity : limits.last_finite;
    last_element_ =
        job.overflow == Overflow::saturate_inf ? rules::f32::infinity : rules::f32::largest;
    overflow_code_ = uint32_t(to.largest() + 1);
    nan_code_ = uint32_t(to.nan());
  }

  __device__ Factor factor(uint32_t scale) const {
    const bool is_usual = scale - least_scale_ <= scale_range_;
    return {rules::as_float(scale), 1 / rules::as_float(is_usual ? scale : rules::f32::nan)};
  }

  /// Only scales, clamps and rounds. A NaN, an Inf or an odd scale needs more, and shows in
  /// `sums_`.
  template <class T, int N, class FactorOf>
  __device__ Pack<uint8_t, N> fast_path(Pack<T, N> x, FactorOf factor_of) {
    using device::instructions::family, device::instructions::Family;
    Floats scaled[N / 4];
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      Floats reciprocals;
#pragma unroll
      for (int e = 0; e < 4; ++e) reciprocals[e] = factor_of(4 * q + e).reciprocal;
      scaled[q] = device::instructions::multiply(values(x, q), reciprocals);
    }
    watch(scaled);

    // Most calls want the plain recipe: the chip's own e4m3, multiplied and clamped. Encoding that
    // before testing for it leaves one branch in their way. Other calls discard the result.
    if constexpr (family != Family::none) {
      Pack<uint8_t, N> codes;
#pragma unroll
      for (int q = 0; q < N / 4; ++q)
        codes.words[q] = device::instructions::encode<3>(clamp(scaled[q]));
      if (scalar_copy(is_plain_[family == Family::fnuz])) [[likely]]
        return codes;
    }

    if (scalar_copy(divides_)) {
#pragma unroll
      for (int e = 0; e < N; ++e)
        refine(scaled[e / 4][e % 4], values(x, e / 4)[e % 4], factor_of(e));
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
    return round(scaled, x);
  }

  __device__ bool was_usual() const {
    return fabsf(sums_[0] + sums_[1]) <= rules::as_float(rules::f32::largest);
  }

  template <class T, int N, class FactorOf>
  __device__ Pack<uint8_t, N> exactly(Pack<T, N> x, FactorOf factor_of) const {
    Floats clamped[N / 4];
    Pack<uint8_t, N> replaced{};
    Pack<uint8_t, N> replacements{};
#pragma unroll
    for (int e = 0; e < N; ++e) {
      const Factor factor = factor_of(e);
      const float magnitude = fabsf(values(x, e / 4)[e % 4]);
      const uint32_t scaled =
          rules::bits_of(divides_ ? magnitude / factor.scale : magnitude * factor.reciprocal);
      const uint32_t sign = x.bits(e) >> (8 * sizeof(T) - 1);
      clamped[e / 4][e % 4] =
          rules::as_float(min_of(scaled, rules::bits_of(ceiling_)) | sign << 31);

      uint32_t code = 0;
      if (rules::bits_of(magnitude) > last_element_ || scaled > last_scaled_)
        code = overflow_code_ | sign << 7;
      if (rules::bits_of(magnitude) > rules::f32::infinity) code = nan_code_ | sign << 7;
      if (!rules::is_good_scale(rules::bits_of(factor.scale))) code = nan_code_;
      replaced.set_bits(e, code != 0 ? 0xff : 0);
      replacements.set_bits(e, code);
    }
    Pack<uint8_t, N> codes = round(clamped, x);
#pragma unroll
    for (int q = 0; q < N / 4; ++q)
      codes.words[q] = (codes.words[q] & ~replaced.words[q]) | replacements.words[q];
    return codes;
  }

 private:
  template <class T, int N>
  static __device__ Floats values(Pack<T, N> x, int quad) {
    Floats values;
#pragma unroll
    for (int e = 0; e < 4; ++e) values[e] = device::detail::to_float<T>(x.bits(4 * quad + e));
    return values;
  }

  /// Adds the values' products to `sums_`.
  template <int Quads>
  __device__ void watch(const Floats (&scaled)[Quads]) {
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

  /// A NaN gives one of the bounds, so the conversion never sees one.
  __device__ Floats clamp(Floats values) const {
#pragma unroll
    for (float& value : values) {
#ifdef __AMDGPU__
      value = __builtin_amdgcn_fmed3f(value, -ceiling_, ceiling_);
#else
      value = fminf(fmaxf(value, -ceiling_), ceiling_);
#endif
    }
    return values;
  }

  /// Rounds values that are in range, and have the signs of `x`. A chip's instruction gets the
  /// signs of its own family's zeros right, and only the others need theirs written.
  template <class T, int N>
  __device__ Pack<uint8_t, N> round(Floats (&clamped)[N / 4], Pack<T, N> x) const {
    Pack<uint8_t, N> codes;
    to_.visit([&]<class To>(To) {
#pragma unroll
      for (int q = 0; q < N / 4; ++q) {
        if constexpr (device::detail::family_of<To> == device::instructions::family) {
          codes.words[q] = device::detail::encode<To>(clamped[q]);
        } else {
          for (float& value : clamped[q]) value = fabsf(value);
          codes.words[q] =
              device::detail::with_signs<To>(device::detail::encode<To>(clamped[q]), x.quad(q))
                  .words[0];
        }
      }
    });
    return codes;
  }

  Fp8Format to_;
  Flag divides_;
  uint32_t least_scale_;  ///< with `scale_range_`, the scales that the fast path takes
  uint32_t scale_range_;
  float ceiling_;
  std::array<Flag, 2> is_plain_;  ///< on a chip of the OCP family, and on one of the FNUZ family
  uint32_t last_scaled_;          ///< a scaled magnitude above this overflows
  uint32_t last_element_;         ///< and so does an element above this, whatever its scale
  uint32_t overflow_code_;
  uint32_t nan_code_;

  /// Sums of products of the scaled values: the cheapest way to notice that one wasn't finite.
  std::array<float, 2> sums_{};
};

}  // namespace nan8::gpu_backend::quantization
