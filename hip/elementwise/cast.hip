#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/cast_types.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend {

/// `To` is uint8_t for all the fp8 formats, which share a kernel.
template <class To, class From>
struct StochasticCast {
  static constexpr bool takes_position = true;

  /// A pack takes one draw of noise, and the draw is most of the work.
  static constexpr int heavy_pack_size = rules::Philox::pieces;

  NoiseSource source;
  device::StochasticCast<To, From> cast;

  template <int N>
  __device__ Pack<To, N> operator()(Pack<From, N> x, Position position) const {
    return cast(x, device::noise<N>(source.philox(), position.base + position.offset));
  }
};

namespace {

void cast_stochastically(const nan8_context& context, const CastJob& job,
                         const NoiseSource& noise) {
  const rules::Format to = rules::format_of(job.to);
  with_type<float, bfloat16, float16>(job.from, [&]<class From>(From) {
    const DType stored = to.bytes() == 1 ? DType::uint8 : job.to;
    with_type<uint8_t, bfloat16, float16>(stored, [&]<class To>(To) {
      if constexpr (std::is_same_v<To, From>) {
        throw UnlistedType(job.to);
      } else {
        const device::StochasticCast<To, From> cast(job.overflow, to);
        map<To, From>(context, job.operands, StochasticCast<To, From>{noise, cast});
      }
    });
  });
}

}  // namespace

void run(const nan8_context& context, const CastJob& job) {
  if (job.noise) return cast_stochastically(context, job, *job.noise);
  with_cast_types(job, [&]<class To, class From>(To, From) {
    map<To, From>(context, job.operands, device::Cast<To, From>(job.overflow));
  });
}

}  // namespace nan8::gpu_backend
