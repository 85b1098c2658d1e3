#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const FillJob& job) {
  MapOperands operands = job.operands;
  operands.data[1] = operands.data[0];
  for (int i = 0; i < operands.axes.rank; ++i) {
    operands.axes.axis[i].stride[1] = operands.axes.axis[i].stride[0];
  }
  const rules::Format format{"", 8 * job.bytes};
  run(context, ClampJob{format, NanPolicy::assume_none, job.code, job.code, operands});
}

}  // namespace nan8::gpu_backend
