/// dequantize from fp4: the scaling kernel with a reader of nibbles.
#include "hip/quantize/dequantize.hpp"
#include "hip/quantize/kernel.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8::gpu_backend::quantization {

class NibbleReader {
 public:
  using In = Fp4;
  static constexpr bool needs_wide_rows = true;

  __device__ NibbleReader(const Matrix<const Fp4>& from, const TileLayout&) : from_(from) {}

  template <int N>
  __device__ PackOf<Fp4, N> load(Place place) const {
    return load_wide<N / 2, Access::non_temporal>(from_.in_wide_row(place.row, place.column));
  }

  /// A block of odd width starts or ends in the middle of a byte.
  template <int N>
  __device__ PackOf<Fp4, N> load_any(Place place, int size) const {
    uint32_t codes = 0;
#pragma unroll 1
    for (int column = place.column + size - 1; column >= place.column; --column) {
      const uint32_t pair = from_.at(place.row, column)->bits;
      codes = codes << 4 | (pair >> ((column + from_.skew) % 2 * 4) & 0xf);
    }
    return {{codes}};
  }

 private:
  Matrix<const Fp4> from_;
};

template <class To>
class DequantizeFp4 : public DequantizerDefaults {
 public:
  template <class FactorOf>
  __device__ Pack<To, 8> fast_path(Pack<Fp4, 4> codes, FactorOf factor_of, Place) {
    return products_(device::detail::decode_fp4(codes.words[0]), factor_of);
  }

  __device__ bool was_usual() const { return products_.were_in_range(); }

  template <class FactorOf>
  __device__ Pack<To, 8> exactly(Pack<Fp4, 4> codes, FactorOf factor_of, Place) const {
    const auto values = device::detail::decode_fp4(codes.words[0]);
    Pack<To, 8> result{};
#pragma unroll
    for (int e = 0; e < 8; ++e)
      result.set_bits(e, exact_product<To>(rules::bits_of(values[e / 4][e % 4]), factor_of(e)));
    return result;
  }

 private:
  Products<To> products_{6};
};

void dequantize_fp4(const nan8_context& context, const DequantizeJob& job) {
  const ScaledOperands operands = with_best_axis_down(job.operands, ScaledOperands::in);
  with_wide_float_type(job.to, [&]<class To>(To) {
    const Policy policy(operands, pack_of<Fp4, To>, {.measures = 0, .applies = 1}, false);
    apply_scales<NibbleReader, RowWriter<To>>(context, operands, policy, DequantizeFp4<To>());
  });
}

}  // namespace nan8::gpu_backend::quantization
