/// Division by a number that is known before a kernel starts. A GPU has no integer divider: it
/// takes about 30 instructions for 32 bits and 130 for 64, where this takes three.
#pragma once

#include <cstdint>

#include "host/plan/axes.hpp"

namespace nan8 {

/// Granlund and Montgomery's multiplication by a rounded reciprocal. The divisor is from 1 to 2^31,
/// and a dividend is below 2^31.
class Divisor {
 public:
  constexpr explicit Divisor(int64_t divisor = 1)
      : value_(uint32_t(divisor)),
        shift_(bits_for(divisor)),
        multiplier_(uint32_t((((uint64_t{1} << shift_) - value_) << 32) / value_ + 1)) {}

  constexpr uint32_t value() const { return value_; }

  struct Result {
    uint32_t quotient;
    uint32_t remainder;
  };

  constexpr Result divide(uint32_t dividend) const {
    const uint32_t quotient =
        (uint32_t(uint64_t{dividend} * multiplier_ >> 32) + dividend) >> shift_;
    return {quotient, dividend - quotient * value_};
  }

 private:
  uint32_t value_;
  uint32_t shift_;
  uint32_t multiplier_;
};

}  // namespace nan8
