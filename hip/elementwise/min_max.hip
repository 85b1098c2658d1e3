#include "hip/elementwise/map.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {
namespace {

template <class Bits, int Inputs, class Rule>
void map_guarded(const nan8_context& context, const MapOperands& operands, const Rule& rule,
                 const rules::Format& format, NanPolicy nan) {
  // The guard is for a result that can be a NaN other than the one that nan8 writes.
  if (!format.has_negative_zero() || nan == NanPolicy::assume_none) {
    return map<Bits, Bits, Inputs>(context, operands, EachElement<Bits, Rule>{rule});
  }
  using Guarded = rules::Guarded<Rule, rules::Quiet<Bits>>;
  map<Bits, Bits, Inputs>(context, operands,
                          EachElement<Bits, Guarded>{{rule, rules::Quiet<Bits>(format)}});
}

}  // namespace

void run(const nan8_context& context, const PickJob& job) {
  with_width(job.order.format.bytes(), [&]<class Bits>(Bits) {
    map_guarded<Bits, 2>(context, job.operands, rules::Pick<Bits>(job.order), job.order.format,
                         job.order.nan);
  });
}

void run(const nan8_context& context, const ClampJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    const rules::Clamp<Bits> clamp(job.format, job.nan, Bits(job.lo), Bits(job.hi));
    map<Bits, Bits>(context, job.operands, EachElement<Bits, rules::Clamp<Bits>>{clamp});
  });
}

}  // namespace nan8::gpu_backend
