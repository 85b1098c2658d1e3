/// What the encoders that multiply values by their scales share.
#pragma once

#include "hip/quantize/encoder.hpp"

namespace nan8::gpu_backend::quantization {

/// Rounds float32 bits to nearest even. `x` is in range, or Inf.
template <class To>
__device__ inline BitsOf<To> round_to(uint32_t x) {
  if constexpr (std::is_same_v<To, bfloat16>) {
    return rules::round_to_upper_half(x) >> 16;
  } else if constexpr (std::is_same_v<To, double>) {
    return std::bit_cast<uint64_t>(double{rules::as_float(x)});
  } else {
    // LLVM would fuse a product and its rounding to float16 into a * b + 0, which turns -0 into 0.
    return device::detail::from_float<To>(
        rules::as_float(sizeof(To) == 2 ? platform::opaque(x) : x));
  }
}

/// The same for four values. gfx950 rounds two to bfloat16 in one instruction.
template <class To>
__device__ inline Pack<To, 4> round_to(device::instructions::Floats x) {
  Pack<To, 4> result{};
  if constexpr (std::is_same_v<To, bfloat16>) {
#pragma unroll
    for (int w = 0; w < 2; ++w) {
#if defined(__gfx950__) && defined(__AMDGPU__)
      using Floats = float __attribute__((ext_vector_type(2)));
      using Bfloats = __bf16 __attribute__((ext_vector_type(2)));
      result.words[w] =
          std::bit_cast<uint32_t>(__builtin_convertvector(Floats{x[2 * w], x[2 * w + 1]}, Bfloats));
#else
      result.words[w] = device::instructions::pick_bytes<2, 3, 6, 7>(
          rules::round_to_upper_half(rules::bits_of(x[2 * w])),
          rules::round_to_upper_half(rules::bits_of(x[2 * w + 1])));
#endif
    }
  } else {
#pragma unroll
    for (int e = 0; e < 4; ++e) result.set_bits(e, round_to<To>(rules::bits_of(x[e])));
  }
  return result;
}

/// The fast path of multiplying finite values by their scales. No value is above `bound`, so the
/// scales alone say whether a product can be out of range.
template <class To>
class Products {
 public:
  explicit Products(float bound)
      : last_scale_(rules::largest_dequantized<To> -
                    (rules::bits_of(bound) & rules::f32::infinity) + rules::bits_of(0.5F)) {}

  /// `scale_of(e)` is element e's. `zero` is added: -0 changes nothing, and 0 takes zeros' signs.
  template <size_t Count, class ScaleOf>
  __device__ auto operator()(std::array<device::instructions::Floats, Count> values,
                             ScaleOf scale_of, float zero = -0.0F) {
    Pack<To, 4 * int{Count}> result;
#pragma unroll
    for (int q = 0; q < int{Count}; ++q) {
      device::instructions::Floats scales;
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        scales[e] = scale_of(4 * q + e);
        greatest_scale_ = max_of(greatest_scale_, rules::bits_of(fabsf(scales[e])));
      }
      result.set_quad(q, round_to<To>(device::instructions::multiply_add(
                             values[q], scales, device::detail::four_times(zero))));
    }
    return result;
  }

  __device__ bool were_in_range() const { return greatest_scale_ <= last_scale_; }

 private:
  uint32_t last_scale_;  ///< the largest result, over the first power of two above `bound`
  uint32_t greatest_scale_ = 0;
};

/// Any code's value, as float32 bits, times any scale.
template <class To>
__device__ inline BitsOf<To> exact_product(uint32_t q, float scale) {
  constexpr BitsOf<To> nan = rules::format_of(dtype_of<To>).nan();
  const uint32_t product =
      rules::dequantize(q, rules::bits_of(scale), rules::largest_dequantized<To>);
  return product == rules::f32::nan ? nan : round_to<To>(product);
}

struct DequantizerDefaults : EncoderDefaults {
  static constexpr bool can_measure = false;
  using Factor = float;

  static __device__ Factor factor(uint32_t scale) { return rules::as_float(scale); }
};

void dequantize_fp4(const nan8_context& context, const DequantizeJob& job);

}  // namespace nan8::gpu_backend::quantization
