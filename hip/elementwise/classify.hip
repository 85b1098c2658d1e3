#include "hip/elementwise/map.hpp"
#include "hip/elementwise/word_test.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

template <class Bits>
struct ToBool {
  WordTest<Bits> test;
  uint32_t invert;

  template <int N>
  __device__ Pack<uint8_t, N> operator()(Pack<Bits, N> x) const {
    Pack<uint8_t, N> result;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) result.words[q] = test.bytes(x.quad(q)) ^ invert;
    return result;
  }
};

}  // namespace

void run(const nan8_context& context, const ClassifyJob& job) {
  const uint32_t invert = device::detail::in_each_byte(job.wanted == rules::Class::finite ? 1 : 0);
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    map<uint8_t, Bits>(context, job.operands, ToBool<Bits>{{job.format, job.wanted}, invert});
  });
}

}  // namespace nan8::gpu_backend
