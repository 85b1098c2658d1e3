#include <algorithm>

#include "host/cpu/elementwise/for_each_row.hpp"
#include "host/plan/backends.hpp"

namespace nan8::cpu_backend {

void run(const nan8_context& context, const FillJob& job) {
  with_width(job.bytes, [&]<class Bits>(Bits) {
    for_each_row(context, job.operands, {job.bytes}, [&](const Rows& rows) {
      for (int64_t i = 0; i < rows.count; ++i) {
        std::fill_n(static_cast<Bits*>(rows.data[0]) + i * rows.stride[0], rows.length,
                    Bits(job.code));
      }
    });
  });
}

}  // namespace nan8::cpu_backend
