/// Turns any layout into contiguous rows for a vector loop, on as many threads as pay off.
#pragma once

#include <array>

#include "host/cpu/runtime/threads.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8::cpu_backend {

/// Rows that are contiguous in every operand.
struct Rows {
  std::array<void*, max_operands> data;
  Offsets stride;
  int64_t count;
  int64_t length;
  bool non_temporal;            ///< whether to write with non-temporal stores
  int64_t origin;               ///< operand 0's offset in the whole call
  bool second_repeats = false;  ///< whether each row of operand 2 is one cache line, to be reused
};

/// The size of each operand's elements; 0 for one that has no memory.
using ElementBytes = std::array<int, max_operands>;

void for_each_row(const nan8_context& context, const MapOperands& operands, ElementBytes bytes,
                  Callback<const Rows&> kernel);

}  // namespace nan8::cpu_backend
