/// The encoder of quantize to the nearest fp8 code.
#pragma once

#include "hip/quantize/encoder.hpp"
#include "hip/quantize/fp8_format.hpp"
#include "hip/quantize/scaling.hpp"

namespace nan8::gpu_backend::quantization {

class Fp8Encoder : public EncoderDefaults {
 public:
  using Factor = Scaling::Factor;

  explicit Fp8Encoder(const QuantizeJob& job) : to_(job.to), plain_(job), scaling_(job) {}

  __device__ Factor factor(uint32_t scale) const { return scaling_.factor(scale); }

  template <class T, int N, class FactorOf>
  __device__ Pack<uint8_t, N> fast_path(Pack<T, N> x, FactorOf factor_of, Place) {
    const Quads<N> scaled = scaling_.multiply(x, factor_of);

    // Encoding before the test leaves one branch in most calls' way. Others discard the result.
    if constexpr (PlainRecipe::exists) {
      Pack<uint8_t, N> codes;
#pragma unroll
      for (int q = 0; q < N / 4; ++q)
        codes.words[q] = device::instructions::encode<3>(scaling_.clamp(scaled[q]));
      if (plain_.is_wanted()) [[likely]]
        return codes;
    }
    return round(scaling_.finish(scaled, x, factor_of), x);
  }

  __device__ bool was_usual() const { return scaling_.was_usual(); }

  template <class T, int N, class FactorOf>
  __device__ Pack<uint8_t, N> exactly(Pack<T, N> x, FactorOf factor_of, Place) const {
    const Scaling::Exact<N> exact = scaling_.exactly(x, factor_of, false);
    return exact.with_exceptions(round(exact.clamped, x));
  }

 private:
  /// Rounds values that are in range, and have the signs of `x`. A chip's instruction gets the
  /// signs of its own family's zeros right, and only the others need theirs written.
  template <class T, int N>
  __device__ Pack<uint8_t, N> round(Quads<N> clamped, Pack<T, N> x) const {
    Pack<uint8_t, N> codes;
    to_.visit([&]<class To>(To) {
#pragma unroll
      for (int q = 0; q < N / 4; ++q) {
        if constexpr (device::detail::family_of<To> == device::instructions::family) {
          codes.words[q] = device::detail::encode<To>(clamped[q]);
        } else {
          clamped[q] = device::detail::without_signs(clamped[q]);
          codes.words[q] =
              device::detail::with_signs<To>(device::detail::encode<To>(clamped[q]), x.quad(q))
                  .words[0];
        }
      }
    });
    return codes;
  }

  Fp8Format to_;
  PlainRecipe plain_;
  Scaling scaling_;
};

}  // namespace nan8::gpu_backend::quantization
