#pragma once

#include <bit>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that HIP reserves

struct __half {
  _Float16 value;

  __half() = default;
  constexpr __half(float x) : value(_Float16(x)) {}
  constexpr operator float() const { return float(value); }
};

inline __half __ushort_as_half(uint16_t bits) { return std::bit_cast<__half>(bits); }
inline uint16_t __half_as_ushort(__half x) { return std::bit_cast<uint16_t>(x); }
inline float __half2float(__half x) { return x; }
inline __half __float2half_rn(float x) { return x; }

// NOLINTEND(bugprone-reserved-identifier)
