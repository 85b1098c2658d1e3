/// Rounds the caller's numbers to an array's type, whatever the rounding mode.
#pragma once

#include <cstdint>

#include "nan8/rules/format.hpp"

namespace nan8 {

/// The code nearest to `given`. An integer type must hold it exactly.
uint64_t read_scalar(const char* name, const nan8_scalar* given, const rules::Format& format);

/// The code of `given`, which must be above zero, finite and exact in the format.
uint64_t read_exact_magnitude(const char* name, const nan8_scalar* given,
                              const rules::Format& format);

struct Bounds {
  uint64_t lo;
  uint64_t hi;
};

/// The codes of `lo` and `hi`, rounded inward. An absent one keeps its value in `absent`.
Bounds read_bounds(const nan8_scalar* lo, const nan8_scalar* hi, const rules::Format& format,
                   Bounds absent);

}  // namespace nan8
