#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const CastJob& job) {
  with_float_type(job.to, [&]<class To>(To) {
    with_float_type(job.from, [&]<class From>(From) {
      if constexpr (sizeof(To) == 1 || sizeof(From) == 1) {
        map<To, From>(context, job.operands, device::Cast<To, From>(job.overflow));
      }
    });
  });
}

}  // namespace nan8::gpu_backend
