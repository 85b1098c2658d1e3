/// What scan_nonfinite finds in a part of its input.
#pragma once

#include <cstdint>

#include "nan8/rules/by_value.hpp"

namespace nan8 {

struct NonFinite {
  uint64_t nans = 0;
  uint64_t infs = 0;
  uint64_t first = ~uint64_t{0};  ///< which the caller reads as -1

  friend constexpr NonFinite operator+(NonFinite a, NonFinite b) {
    return {a.nans + b.nans, a.infs + b.infs, min_of(a.first, b.first)};
  }
};

}  // namespace nan8
