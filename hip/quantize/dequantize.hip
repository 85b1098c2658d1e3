#include "hip/quantize/kernel.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

template <class To, class From>
struct Dequantize {
  using In = From;
  using Out = To;

  static constexpr uint32_t last_usual = rules::largest_dequantized<To>;

  device::Cast<float, From> widen;

  static __device__ float factor(uint32_t scale) { return rules::as_float(scale); }

  /// To nearest even. `x` is in range, or Inf.
  static __device__ BitsOf<To> round(uint32_t x) {
    if constexpr (std::is_same_v<To, bfloat16>) {
      return (x + 0x7fff + (x >> 16 & 1)) >> 16;
    } else if constexpr (std::is_same_v<To, double>) {
      return std::bit_cast<uint64_t>(double{rules::as_float(x)});
    } else {
      return device::detail::from_float<To>(rules::as_float(x));
    }
  }

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> codes, const Factors<N>& scales) const {
    constexpr BitsOf<To> nan = rules::format_of(dtype_of<To>).nan();
    const Pack<float, N> q = widen(codes);
    Pack<To, N> result{};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const uint32_t product = rules::dequantize(q.bits(i), rules::bits_of(scales[i]), last_usual);
      result.set_bits(i, product == rules::f32::nan ? nan : round(product));
    }
    return result;
  }

  /// Bit 7 is set in the byte of each NaN or Inf.
  static __device__ uint32_t non_finite(uint32_t codes, uint32_t magnitudes) {
    using device::detail::in_each_byte;
    constexpr rules::Format from = rules::format_of(dtype_of<From>);
    return in_each_byte(0x80) &
           (from.has_negative_zero() ? magnitudes + in_each_byte(0x7f - from.largest())
                                     : codes & ~(magnitudes + in_each_byte(0x7f)));
  }

  template <int N>
  __device__ Pack<To, N> fast_path(Pack<From, N> codes, const Factors<N>& scales,
                                   uint32_t& greatest) const {
    Pack<To, N> result;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      const uint32_t magnitudes = codes.words[q] & device::detail::in_each_byte(0x7f);
      const device::instructions::Floats values = device::detail::decode<From>(magnitudes);
      Pack<To, 4> quad{};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t product = rules::bits_of(values[i] * scales[4 * q + i]);
        greatest = max_of(greatest, product);
        quad.set_bits(i, round(product));
      }
      if (non_finite(codes.words[q], magnitudes) != 0) greatest = rules::f32::nan;
      result.set_quad(q, device::detail::with_signs_of_bytes(quad, codes.words[q]));
    }
    return result;
  }
};

void run(const nan8_context& context, const DequantizeJob& job) {
  with_fp8_type(job.from, [&]<class From>(From) {
    with_wide_float_type(job.to, [&]<class To>(To) {
      using Op = Dequantize<To, From>;
      const ScaledMap<Op> map{Op{device::Cast<float, From>()}, job.operands};
      launch(context, map);
    });
  });
}

}  // namespace nan8::gpu_backend
