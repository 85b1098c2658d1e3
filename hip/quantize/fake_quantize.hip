/// fake_quantize. A value is rounded as a float, to the format's spacing, and multiplied by its
/// scale again. So the format and the way of rounding can both be data. Only the plain recipe goes
/// through codes, since the chip converts those in fewer instructions.
#include "hip/quantize/dequantize.hpp"
#include "hip/quantize/noise.hpp"
#include "hip/quantize/passes.hpp"
#include "hip/quantize/scaling.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend::quantization {

template <class To>
class FakeQuantize : public EncoderDefaults {
  static constexpr int n = pack_of<To, To>;
  using Input = Pack<Held<To>, n>;

 public:
  static constexpr bool is_lean = false;
  using Factor = Scaling::Factor;

  explicit FakeQuantize(const QuantizeJob& job, const rules::Format& codes)
      : scaling_(job),
        plain_(job),
        spoilers_(spoilers_of(job)),
        is_stochastic_(job.noise.has_value()),
        smallest_normal_(rules::bits_of(device::detail::power_of_two(1 - codes.bias))),
        to_spacing_(float(3 << (rules::f32::mantissa_bits - codes.mantissa_bits - 1))),
        zero_(codes.has_negative_zero() ? -0.0F : 0.0F),
        largest_(rules::widen_magnitude(rules::format_of(DType::float32), codes,
                                        uint32_t(codes.largest()))),
        infinite_code_(codes.has_infinity() ? uint32_t(codes.highest()) : 0),
        products_(rules::as_float(largest_)),
        line_(codes),
        noise_(job) {}

  explicit FakeQuantize(const QuantizeJob& job) : FakeQuantize(job, rules::format_of(job.to)) {}

  constexpr ScaleChoice scale_choice(const rules::ChooseScale& choose) const {
    return {choose, spoilers_};
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it replaces the default
  __device__ void start_at(int64_t position, const Axes& axes) {
    if (is_stochastic()) [[unlikely]]
      noise_.start_at(position, axes);
  }

  __device__ Factor factor(uint32_t scale) const { return scaling_.factor(scale); }

  template <class FactorOf>
  __device__ Pack<To, n> fast_path(Input x, FactorOf factor_of, Place place) {
    const Quads<n> values = round_scaled(scaling_.multiply(x, factor_of), x, factor_of, place);
    return products_(values, [&](int e) { return factor_of(e).scale; }, zero_);
  }

  __device__ bool was_usual() const {
    // Not &&, which would branch.
    return int{scaling_.was_usual()} & int{products_.were_in_range()} & int{noise_.has_fast_path()};
  }

  template <class FactorOf>
  __device__ Pack<To, n> exactly(Input x, FactorOf factor_of, Place place) const {
    const Scaling::Exact<n> exact = scaling_.exactly(x, factor_of, is_stochastic());
    const Quads<n> values = round(exact.clamped, [&] { return noise_.exactly(place); });
    const uint32_t overflow = infinite_code_ != 0 ? rules::f32::infinity : rules::f32::nan;
    Pack<To, n> result{};
#pragma unroll
    for (int e = 0; e < n; ++e) {
      const uint32_t value = rules::bits_of(values[e / 4][e % 4] + zero_);
      const uint32_t sign = value & rules::f32::sign;
      const uint32_t exception = exact.exceptions.bits(e);
      uint32_t q = exception != 0 || (value ^ sign) > largest_ ? overflow | sign : value;
      if (exception != 0 && (exception & 0x7f) != infinite_code_) q = rules::f32::nan;
      result.set_bits(e, exact_product<To>(q, factor_of(e).scale));
    }
    return result;
  }

 private:
  /// Never for float64, whose packs are also too short for a draw.
  __device__ bool is_stochastic() const { return n == Noise::size && scalar_copy(is_stochastic_); }

  template <class FactorOf>
  __device__ Quads<n> round_scaled(Quads<n> scaled, Input x, FactorOf factor_of, Place place) {
    if constexpr (PlainRecipe::exists) {
      if (plain_.is_wanted()) [[likely]] {
        using device::instructions::decode, device::instructions::encode;
#pragma unroll
        for (Floats& quad : scaled) quad = decode<3>(encode<3>(scaling_.clamp(quad)));
        return scaled;
      }
    }
    return round(scaling_.finish(scaled, x, factor_of), [&] { return noise_.fast_path(place); });
  }

  /// Rounds values that are in range to those of the codes. Zeros keep their signs.
  template <class Draw>
  __device__ Quads<n> round(const Quads<n>& clamped, Draw draw) const {
    Quads<n> values;
    if (is_stochastic()) {
      const Noise noise = draw();
#pragma unroll
      for (int q = 0; q < n / 4; ++q)
        values[q] =
            line_.magnitudes_of(line_.round(device::detail::without_signs(clamped[q]), noise, q));
    } else {
#pragma unroll
      for (int e = 0; e < n; ++e) values[e / 4][e % 4] = nearest(clamped[e / 4][e % 4]);
    }
#pragma unroll
    for (int e = 0; e < n; ++e)
      values[e / 4][e % 4] = copysignf(values[e / 4][e % 4], clamped[e / 4][e % 4]);
    return values;
  }

  /// Adds a number so large that float32's spacing there is the format's at `y`, and takes it off
  /// again. In e4m3, 1.3 has neighbours 1/8 apart, so that is 1.5 * 2^20, and 1.25 is left.
  __device__ float nearest(float y) const {
    const float binade =
        rules::as_float(max_of(rules::bits_of(y) & rules::f32::infinity, smallest_normal_));
    return fmaf(binade, -to_spacing_, fmaf(binade, to_spacing_, y));
  }

  Scaling scaling_;
  PlainRecipe plain_;
  Spoilers spoilers_;
  Flag is_stochastic_;
  uint32_t smallest_normal_;
  float to_spacing_;
  float zero_;  ///< adding it turns -0 into 0 if the format has no -0, and changes nothing else
  uint32_t largest_;
  uint32_t infinite_code_;  ///< 0 if there is none
  Products<To> products_;
  device::detail::CodeLine line_;
  PackNoise noise_;
};

void fake_quantize(const nan8_context& context, const QuantizeJob& job) {
  with_wide_float_type(job.from,
                       [&]<class T>(T) { quantize_with<T, T, FakeQuantize<T>>(context, job); });
}

}  // namespace nan8::gpu_backend::quantization
