#include "hip/scaled/kernel.hpp"
#include "host/backends.hpp"

namespace nan8::gpu_backend {

template <class To, class From>
struct Dequantize {
  using In = From;
  using Out = To;

  device::Cast<float, From> widen;

  static __device__ float factor(uint32_t scale) { return rules::as_float(scale); }

  /// To nearest even. `x` is in range, or Inf, or the NaN that nan8 writes.
  static __device__ BitsOf<To> round(uint32_t x) {
    constexpr BitsOf<To> nan = rules::format_of(dtype_of<To>).nan();
    if constexpr (std::is_same_v<To, float>) {
      return x;
    } else if constexpr (std::is_same_v<To, bfloat16>) {
      return (x + 0x7fff + (x >> 16 & 1)) >> 16;
    } else if constexpr (std::is_same_v<To, float16>) {
      return x == rules::f32::nan ? nan : device::detail::from_float<To>(rules::as_float(x));
    } else {
      return x == rules::f32::nan ? nan : std::bit_cast<uint64_t>(double{rules::as_float(x)});
    }
  }

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> codes, const Factors<N>& scales) const {
    const Pack<float, N> q = widen(codes);
    Pack<To, N> result{};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      result.set_bits(
          i, round(rules::dequantize(q.bits(i), scales[i], rules::largest_dequantized<To>)));
    }
    return result;
  }

  template <int N>
  __device__ bool try_quickly(Pack<From, N> codes, const Factors<N>& scales,
                              Pack<To, N>& result) const {
    result = (*this)(codes, scales);
    return true;
  }
};

void run(const nan8_context& context, const DequantizeJob& job) {
  with_fp8_type(job.from, [&]<class From>(From) {
    with_wide_float_type(job.to, [&]<class To>(To) {
      using Op = Dequantize<To, From>;
      const ScaledMap<Op> map{Op{device::Cast<float, From>()}, job.operands};
      launch(context, scaled_kernel<Op>, map.panels.count(), map);
    });
  });
}

}  // namespace nan8::gpu_backend
