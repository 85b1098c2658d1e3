/// The encoder of quantize to fp4. Its scales are powers of two, so that multiplying by the
/// reciprocal is dividing, and a NaN has already gone into its block's scale. No value is unusual.
#pragma once

#include "hip/quantize/encoder.hpp"

namespace nan8::gpu_backend::quantization {

class Fp4Encoder : public EncoderDefaults {
 public:
  static constexpr bool takes_columns = false;
  using Factor = float;

  explicit Fp4Encoder(const QuantizeJob& job)
      : bound_(rules::as_float(job.choose_scale.bound)),
        saturates_infinities_(spoilers_of(job).saturates_infinities) {}

  /// What holds for every call is set again, so that the compiler drops the other rules.
  constexpr ScaleChoice scale_choice(rules::ChooseScale choose) const {
    choose.gives_powers_of_two = 1;
    choose.rounds_to_bfloat16 = 0;
    return {choose, {.nans = 1, .saturates_infinities = saturates_infinities_}};
  }

  static __device__ Factor factor(uint32_t scale) {
    return device::detail::reciprocal_of_e8m0(scale);
  }

  template <class T, class FactorOf>
  __device__ Pack<Fp4, 4> fast_path(Pack<T, 8> x, FactorOf factor_of, Place) const {
    return encode(x, factor_of(0));
  }

  static __device__ bool was_usual() { return true; }

  template <class T, class FactorOf>
  __device__ Pack<Fp4, 4> exactly(Pack<T, 8> x, FactorOf factor_of, Place) const {
    return encode(x, factor_of(0));
  }

 protected:
  template <class T, class... Noise>
  __device__ Pack<Fp4, 4> encode(Pack<T, 8> x, Factor factor, Noise... noise) const {
    return {{device::detail::quantize_fp4(x, factor, bound_, noise...)}};
  }

 private:
  float bound_;
  Flag saturates_infinities_;
};

}  // namespace nan8::gpu_backend::quantization
