/// to_fnuz: two element-wise maps, one over the codes and one over the scales.
#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const ToFnuzJob& job) {
  map<uint8_t, uint8_t>(context, job.operands, EachElement<uint8_t, rules::ToFnuz>{job.rule});
}

void run(const nan8_context& context, const DoubleScalesJob& job) {
  with_scale_bits(job.format.bytes(), [&]<class Stored>(Stored) {
    map<Stored, Stored>(
        context, job.operands,
        EachElement<Stored, rules::DoubleScale<Stored>>{rules::DoubleScale<Stored>(job.format)});
  });
}

}  // namespace nan8::gpu_backend
