#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/cast_types.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const CastJob& job) {
  with_cast_types(job, [&]<class To, class From>(To, From) {
    map<To, From>(context, job.operands, device::Cast<To, From>(job.overflow));
  });
}

}  // namespace nan8::gpu_backend
