#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const ClassifyJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    using Op = EachElement<uint8_t, rules::Classify<Bits>>;
    map<uint8_t, Bits>(context, job.operands, Op{{job.format, job.wanted}});
  });
}

}  // namespace nan8::gpu_backend
