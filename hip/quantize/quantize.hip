#include "hip/quantize/kernel.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

namespace f32 = rules::f32;

template <class To, class From>
struct Quantize {
  using In = From;
  using Out = To;

  rules::ChooseScale choose_scale;
  rules::ClampScaled clamp;
  device::Cast<To, float> cast;
  Flag divides;
  uint32_t ceiling;
  uint32_t last_usual;  ///< up to this, a scaled magnitude needs only the ceiling

  explicit Quantize(const QuantizeJob& job)
      : choose_scale(job.choose_scale),
        clamp(job.choose_scale.bound, job.overflow),
        cast(job.overflow),
        divides(job.divide) {
    const rules::NarrowingLimits<uint32_t> limits(rules::format_of(job.to),
                                                  rules::format_of(DType::float32), job.overflow);
    ceiling = min_of(limits.ceiling, clamp.ceiling);
    last_usual = min_of(limits.last_finite, f32::largest);
  }

  __device__ float factor(uint32_t scale) const {
    return divides ? rules::as_float(scale) : 1 / rules::as_float(scale);
  }

  template <int N>
  __device__ Pack<float, N> scaled_magnitudes(Pack<From, N> x, const Factors<N>& factors) const {
    const auto magnitude = [&](int i) {
      return __builtin_fabsf(rules::as_float(float32_bits<From>(x.bits(i))));
    };
    Pack<float, N> scaled;
    if (divides) {
#pragma unroll
      for (int i = 0; i < N; ++i) scaled.words[i] = rules::bits_of(magnitude(i) / factors[i]);
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) scaled.words[i] = rules::bits_of(magnitude(i) * factors[i]);
    }
    return scaled;
  }

  /// A NaN, an Inf, a bad scale and an overflow all show in the greatest scaled magnitude.
  template <int N>
  __device__ Pack<To, N> fast_path(Pack<From, N> x, const Factors<N>& factors,
                                   uint32_t& greatest) const {
    const Pack<float, N> scaled = scaled_magnitudes(x, factors);
    Pack<To, N> result;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      device::instructions::Floats clamped;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        greatest = max_of(greatest, scaled.bits(4 * q + i));
        clamped[i] = rules::as_float(min_of(scaled.bits(4 * q + i), ceiling));
      }
      result.set_quad(
          q, device::detail::with_signs<To>(device::detail::encode<To>(clamped), x.quad(q)));
    }
    return result;
  }

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> x, const Factors<N>& factors) const {
    Pack<float, N> scaled = scaled_magnitudes(x, factors);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      // Some chips' float16 conversion drops the sign of a NaN.
      const uint32_t sign = uint32_t(x.bits(i) >> (8 * sizeof(From) - 1)) << 31;
      const uint32_t element = (float32_bits<From>(x.bits(i)) & ~f32::sign) | sign;
      scaled.words[i] =
          rules::bits_of(factors[i]) == f32::nan ? f32::nan : clamp(element, scaled.words[i]);
    }
    return cast(scaled);
  }
};

void run(const nan8_context& context, const QuantizeJob& job) {
  with_fp8_type(job.to, [&]<class To>(To) {
    with_wide_float_type(job.from, [&]<class From>(From) {
      using Op = Quantize<To, From>;
      ScaledMap<Op> map{Op(job), job.operands};
      in_passes(
          job, map.tiles, [&] { run(context, job.reset_scales); },
          [&](Pass pass) {
            map.pass = pass;
            launch(context, map);
          });
    });
  });
}

}  // namespace nan8::gpu_backend
