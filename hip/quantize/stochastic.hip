/// The kernels that round stochastically, to fp8 or to fp4. Chips disagree on their instructions
/// for that, so it is done in integers.
#include "hip/quantize/fp4_encoder.hpp"
#include "hip/quantize/noise.hpp"
#include "hip/quantize/passes.hpp"
#include "hip/quantize/scaling.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend::quantization {

class StochasticFp8Encoder : public EncoderDefaults {
 public:
  static constexpr bool is_lean = false;
  using Factor = Scaling::Factor;

  explicit StochasticFp8Encoder(const QuantizeJob& job)
      : scaling_(job),
        line_(rules::format_of(job.to)),
        signs_of_zeros_(rules::format_of(job.to).has_negative_zero() ? ~0U : 0),
        noise_(job) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it replaces the default
  __device__ void start_at(int64_t position, const Axes& axes) { noise_.start_at(position, axes); }

  __device__ Factor factor(uint32_t scale) const { return scaling_.factor(scale); }

  template <class T, class FactorOf>
  __device__ Pack<uint8_t, 8> fast_path(Pack<T, 8> x, FactorOf factor_of, Place place) {
    const Noise noise = noise_.fast_path(place);
    return round(scaling_.finish(scaling_.multiply(x, factor_of), x, factor_of), x, noise);
  }

  __device__ bool was_usual() const { return scaling_.was_usual() && noise_.has_fast_path(); }

  template <class T, class FactorOf>
  __device__ Pack<uint8_t, 8> exactly(Pack<T, 8> x, FactorOf factor_of, Place place) const {
    const Noise noise = noise_.exactly(place);
    const Scaling::Exact<8> exact = scaling_.exactly(x, factor_of, true);
    return exact.with_exceptions(round(exact.clamped, x, noise));
  }

 private:
  template <class T>
  __device__ Pack<uint8_t, 8> round(const Quads<8>& clamped, Pack<T, 8> x, Noise noise) const {
    Pack<uint8_t, 8> codes;
#pragma unroll
    for (int q = 0; q < 2; ++q) {
      const auto [a, b, c, d] = line_.round(device::detail::without_signs(clamped[q]), noise, q);
      const uint32_t magnitudes = device::detail::gather_bytes<2>(a, b, c, d);
      const uint32_t are_nonzero = magnitudes + device::detail::in_each_byte(0x7f);
      codes.words[q] =
          magnitudes | (device::detail::sign_bits(x.quad(q)) & (are_nonzero | signs_of_zeros_));
    }
    return codes;
  }

  Scaling scaling_;
  device::detail::CodeLine line_;
  uint32_t signs_of_zeros_;  ///< all ones if the format has -0
  PackNoise noise_;
};

class StochasticFp4Encoder : public Fp4Encoder {
 public:
  static constexpr bool is_lean = false;

  explicit StochasticFp4Encoder(const QuantizeJob& job) : Fp4Encoder(job), noise_(job) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it replaces the default
  __device__ void start_at(int64_t position, const Axes& axes) { noise_.start_at(position, axes); }

  template <class T, class FactorOf>
  __device__ Pack<Fp4, 4> fast_path(Pack<T, 8> x, FactorOf factor_of, Place place) const {
    return encode(x, factor_of(0), noise_.fast_path(place));
  }

  __device__ bool was_usual() const { return noise_.has_fast_path(); }

  template <class T, class FactorOf>
  __device__ Pack<Fp4, 4> exactly(Pack<T, 8> x, FactorOf factor_of, Place place) const {
    return encode(x, factor_of(0), noise_.exactly(place));
  }

 private:
  PackNoise noise_;
};

void quantize_stochastically(const nan8_context& context, const QuantizeJob& job) {
  with_type<float, bfloat16, float16>(job.from, [&]<class From>(From) {
    job.operands.has_nibbles ? quantize_with<From, Fp4, StochasticFp4Encoder>(context, job)
                             : quantize_with<From, uint8_t, StochasticFp8Encoder>(context, job);
  });
}

}  // namespace nan8::gpu_backend::quantization
