#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

template <class Bits>
struct Fill {
  Pack<Bits, pack_size<Bits>> pack;

  __device__ auto operator()() const { return pack; }
};

}  // namespace

void run(const nan8_context& context, const FillJob& job) {
  with_width(job.bytes, [&]<class Bits>(Bits) {
    map<Bits, Bits, 0>(context, job.operands,
                       Fill<Bits>{repeated<pack_size<Bits>, Bits>(Bits(job.code))});
  });
}

}  // namespace nan8::gpu_backend
