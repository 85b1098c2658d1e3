/// A stochastic cast takes each chunk of a row through three loops. The first draws its noise. The
/// second rounds it to float32 values that the result's type has. The third is the ordinary cast.
#if defined(NAN8_CPU_STOCHASTIC_CAST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_STOCHASTIC_CAST_INL
#undef NAN8_CPU_STOCHASTIC_CAST_INL
#else
#define NAN8_CPU_STOCHASTIC_CAST_INL
#endif

#include <algorithm>

#include "host/cpu/elementwise/for_each_row.hpp"
#include "host/cpu/elementwise/tuning.hpp"
#include "host/cpu/runtime/float_mode.hpp"
#include "host/cpu/runtime/noise.hpp"
#include "host/cpu/simd/stochastic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// rules::round_stochastically for bfloat16, which is float32's upper half, subnormals and all.
HWY_INLINE Vec<float> round_stochastically_to_bfloat16(Vec<float> x, const uint16_t* noise) {
  const Vec<uint32_t> magnitude = as<uint32_t>(magnitude_of(x));
  const Vec<uint32_t> largest = splat<uint32_t>(f32::largest);
  const Vec<uint32_t> sum = hn::Add(magnitude, as<uint32_t>(load_noise(noise)));
  const Vec<uint32_t> rounded = hn::Min(hn::AndNot(splat<uint32_t>(0xffff), sum), largest);
  return select(hn::Gt(as<int32_t>(magnitude), as<int32_t>(largest)), x,
                hn::CopySignToAbs(as<float>(rounded), x));
}

/// `noise` and `out` have room for whole vectors.
template <class From>
HWY_NOINLINE void round_chunk(DType to, const BitsOf<From>* x, const uint16_t* noise, int64_t count,
                              float* out) {
  const StochasticRounding rounding(rules::format_of(to));
  const auto round_vector = [&](const BitsOf<From>* from, int64_t at) HWY_ATTR {
    const Vec<float> values = load_floats<From>(from);
    store<float>(to == DType::bfloat16 ? round_stochastically_to_bfloat16(values, noise + at)
                                       : rounding(values, noise + at),
                 out + at);
  };
  int64_t at = 0;
  for (; at + lanes<float> <= count; at += lanes<float>) {
    prefetch_after(x + at, lanes<float>, tuning::stochastic_chunk * sizeof(From));
    round_vector(x + at, at);
  }
  if (at < count) {
    BitsOf<From> padded[lanes<float>] = {};
    std::copy(x + at, x + count, padded);
    round_vector(padded, at);
  }
}

/// `convert` casts rows of float32 to the job's result.
inline void cast_stochastically(const nan8_context& context, const CastJob& job,
                                rules::Philox philox, Callback<const Rows&> convert) {
  const WriteNoise write_noise = noise_writer(context);
  const int out_bytes = rules::format_of(job.to).bytes();
  const int64_t row_positions = job.operands.axes.axis[1].stride[MapOperands::position];

  with_type<float, bfloat16, float16>(job.from, [&]<class From>(From) HWY_ATTR {
    for_each_row(context, job.operands, {out_bytes, sizeof(From)}, [&](const Rows& rows) HWY_ATTR {
      const DefaultFloatMode mode;
      HWY_ALIGN uint16_t noise[tuning::stochastic_chunk] = {};
      HWY_ALIGN float rounded[tuning::stochastic_chunk];
      for (int64_t row = 0; row < rows.count; ++row) {
        const auto* x = static_cast<const BitsOf<From>*>(rows.data[1]) + row * rows.stride[1];
        char* out = static_cast<char*>(rows.data[0]) + row * rows.stride[0] * out_bytes;
        for (int64_t at = 0; at < rows.length; at += tuning::stochastic_chunk) {
          const int64_t count = std::min(rows.length - at, tuning::stochastic_chunk);
          write_noise(philox, rows.position + row * row_positions + at, 1, count, noise);
          round_chunk<From>(job.to, x + at, noise, count, rounded);
          convert({{out + at * out_bytes, rounded}, {}, 1, count, false, 0});
        }
      }
    });
  });
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
