/// Only for rocPRIM's type traits.
#pragma once

#include <cstdint>

struct hip_bfloat16 {
  uint16_t data;

  hip_bfloat16() = default;
  explicit hip_bfloat16(float);
  operator float() const;
};
