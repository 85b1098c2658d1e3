/// dequantize: the scaling kernel with an encoder that multiplies codes by their scales.
#include "hip/quantize/dequantize.hpp"
#include "hip/quantize/fp8_format.hpp"
#include "hip/quantize/kernel.hpp"
#include "hip/quantize/transposed.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace quantization {

template <class To>
class Dequantize : public DequantizerDefaults {
 public:
  explicit Dequantize(DType from)
      : from_(from),
        is_nan_(rules::format_of(from), rules::Class::nan),
        is_infinite_(rules::format_of(from), rules::Class::infinite) {}

  /// Multiplies magnitudes and copies the codes' signs. That is right if the codes are finite, and
  /// the products' bits are in range, which those of a negative or NaN one aren't.
  template <int N, class FactorOf>
  __device__ Pack<To, N> fast_path(Pack<uint8_t, N> codes, FactorOf factor_of, Place) {
    const auto magnitudes = decode(codes, nonfinite_);
    Pack<To, N> result;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      Pack<To, 4> quad{};
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const uint32_t product = rules::bits_of(magnitudes[q][e] * factor_of(4 * q + e));
        greatest_ = max_of(greatest_, product);
        quad.set_bits(
            e, round_to<To>(sizeof(To) == 2 ? product : product | sign_of(codes.bits(4 * q + e))));
      }
      if constexpr (sizeof(To) == 2)
        quad = device::detail::with_signs_of_bytes(quad, codes.words[q]);
      result.set_quad(q, quad);
    }
    return result;
  }

  __device__ bool was_usual() const {
    return (nonfinite_ & in_each_byte(0x80)) == 0 && greatest_ <= largest;
  }

  template <int N, class FactorOf>
  __device__ Pack<To, N> exactly(Pack<uint8_t, N> codes, FactorOf factor_of, Place) const {
    uint32_t nonfinite = 0;
    const auto magnitudes = decode(codes, nonfinite);
    Pack<To, N> result{};
#pragma unroll
    for (int e = 0; e < N; ++e) {
      const uint32_t code = codes.bits(e);
      const uint32_t q =
          is_infinite_(code) ? rules::f32::infinity : rules::bits_of(magnitudes[e / 4][e % 4]);
      result.set_bits(
          e, exact_product<To>(is_nan_(code) ? rules::f32::nan : q | sign_of(code), factor_of(e)));
    }
    return result;
  }

 private:
  static constexpr uint32_t largest = rules::largest_dequantized<To>;

  static constexpr uint32_t in_each_byte(uint64_t byte) {
    return device::detail::in_each_byte(byte);
  }

  static constexpr uint32_t sign_of(uint32_t code) { return code << 24 & rules::f32::sign; }

  /// The magnitudes of the finite codes. Each of the others sets bit 7 of a byte in `nonfinite`.
  template <int N>
  __device__ auto decode(Pack<uint8_t, N> codes, uint32_t& nonfinite) const {
    std::array<device::instructions::Floats, size_t{N / 4}> values;
    from_.visit([&]<class From>(From) {
      constexpr rules::Format from = rules::format_of(dtype_of<From>);
#pragma unroll
      for (int q = 0; q < N / 4; ++q) {
        const uint32_t magnitudes = codes.words[q] & in_each_byte(0x7f);
        values[q] = device::detail::decode<From>(magnitudes);
        nonfinite |= from.has_negative_zero() ? magnitudes + in_each_byte(0x7f - from.largest())
                                              : codes.words[q] & ~(magnitudes + in_each_byte(0x7f));
      }
    });
    return values;
  }

  Fp8Format from_;
  rules::Classify<uint32_t> is_nan_;
  rules::Classify<uint32_t> is_infinite_;
  uint32_t nonfinite_ = 0;
  uint32_t greatest_ = 0;
};

}  // namespace quantization

void run(const nan8_context& context, const DequantizeJob& job) {
  using namespace quantization;
  if (job.operands.has_nibbles) return dequantize_fp4(context, job);
  const ScaledOperands operands = with_best_axis_down(job.operands, ScaledOperands::in);
  const bool transposes = are_transposed(operands, ScaledOperands::in);
  with_wide_float_type(job.to, [&]<class To>(To) {
    const Policy policy(operands, pack_of<uint8_t, To>, {.measures = 0, .applies = 1}, transposes);
    const auto apply = transposes ? apply_scales<TransposingReader, RowWriter<To>, Dequantize<To>>
                                  : apply_scales<RowReader<uint8_t>, RowWriter<To>, Dequantize<To>>;
    apply(context, operands, policy, Dequantize<To>(job.from), nullptr, {});
  });
}

}  // namespace nan8::gpu_backend
