/// Turns any layout into contiguous rows for a vector loop, on as many threads as pay off.
#pragma once

#include <array>

#include "host/cpu/runtime/threads.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8::cpu_backend {

/// `count` rows of `length` elements, which are contiguous in every operand.
struct Rows {
  std::array<void*, max_operands> data;
  Offsets stride;  ///< from one row to the next
  int64_t count;
  int64_t length;
  bool non_temporal;  ///< whether to write with non-temporal stores
  int64_t position;   ///< of the first element, in a call that has positions

  /// An input after the first may have one value for a whole row. Its row is then a single cache
  /// line of that value, which the loop reads again and again.
  std::array<bool, max_operands> repeats{};
};

/// Calls `kernel` until it has seen every element once, perhaps from several threads at a time.
void for_each_row(const nan8_context& context, const MapOperands& operands, ElementBytes bytes,
                  Callback<const Rows&> kernel);

}  // namespace nan8::cpu_backend
