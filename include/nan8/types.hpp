/// Element types and policies, as the C++ headers name them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nan8/nan8.h"

namespace nan8 {

enum class DType : nan8_dtype {
  none = 0,
  float64 = NAN8_FLOAT64,
  float32 = NAN8_FLOAT32,
  float16 = NAN8_FLOAT16,
  bfloat16 = NAN8_BFLOAT16,
  float8_e4m3fn = NAN8_FLOAT8_E4M3FN,
  float8_e5m2 = NAN8_FLOAT8_E5M2,
  float8_e4m3fnuz = NAN8_FLOAT8_E4M3FNUZ,
  float8_e5m2fnuz = NAN8_FLOAT8_E5M2FNUZ,
  int8 = NAN8_INT8,
  int16 = NAN8_INT16,
  int32 = NAN8_INT32,
  int64 = NAN8_INT64,
  uint8 = NAN8_UINT8,
  uint16 = NAN8_UINT16,
  uint32 = NAN8_UINT32,
  uint64 = NAN8_UINT64,
  boolean = NAN8_BOOL,
  float8_e8m0fnu = NAN8_FLOAT8_E8M0FNU,
  float4_e2m1fn_x2 = NAN8_FLOAT4_E2M1FN_X2,
};

enum class Overflow : nan8_overflow {
  saturate = NAN8_OVERFLOW_SATURATE,
  saturate_inf = NAN8_OVERFLOW_SATURATE_INF,
  nan = NAN8_OVERFLOW_NAN,
};

enum class ScaleRule : nan8_scale_rule {
  by_scale_type = NAN8_SCALE_DEFAULT,
  exact = NAN8_SCALE_EXACT,
  pow2_ceil = NAN8_SCALE_POW2_CEIL,
  pow2_floor = NAN8_SCALE_POW2_FLOOR,
  reciprocal = NAN8_SCALE_RECIPROCAL,
  pow2_even = NAN8_SCALE_POW2_EVEN,
};

enum class ScaleLayout : nan8_scale_layout {
  plain = NAN8_SCALE_LAYOUT_PLAIN,
  tiles_32x8 = NAN8_SCALE_LAYOUT_32X8,
};

enum class NanPolicy : nan8_nan_policy {
  propagate = NAN8_NAN_PROPAGATE,
  ignore = NAN8_NAN_IGNORE,
  assume_none = NAN8_NAN_ASSUME_NONE,
};

enum class Isa : nan8_isa {
  best = NAN8_ISA_BEST,
  portable = NAN8_ISA_PORTABLE,
  neon = NAN8_ISA_NEON,
  avx2 = NAN8_ISA_AVX2,
  avx512 = NAN8_ISA_AVX512,
  avx512_vbmi = NAN8_ISA_AVX512_VBMI,
};

/// Storage for a float type that C++20 lacks. It has no arithmetic: see scalar.hpp.
template <DType Type, class Bits>
struct Float {
  Bits bits;
};

using float16 = Float<DType::float16, uint16_t>;
using bfloat16 = Float<DType::bfloat16, uint16_t>;
using float8_e4m3fn = Float<DType::float8_e4m3fn, uint8_t>;
using float8_e5m2 = Float<DType::float8_e5m2, uint8_t>;
using float8_e4m3fnuz = Float<DType::float8_e4m3fnuz, uint8_t>;
using float8_e5m2fnuz = Float<DType::float8_e5m2fnuz, uint8_t>;
using float8_e8m0fnu = Float<DType::float8_e8m0fnu, uint8_t>;
using float4_e2m1fn_x2 = Float<DType::float4_e2m1fn_x2, uint8_t>;  ///< two codes, the first low

/// The dtype of a C++ type. Specialize it to pass a framework's own element types.
template <class T>
inline constexpr DType dtype_of = DType::none;

// clang-format off
template <DType Type, class Bits> inline constexpr DType dtype_of<Float<Type, Bits>> = Type;
template <> inline constexpr DType dtype_of<double> = DType::float64;
template <> inline constexpr DType dtype_of<float> = DType::float32;
template <> inline constexpr DType dtype_of<int8_t> = DType::int8;
template <> inline constexpr DType dtype_of<int16_t> = DType::int16;
template <> inline constexpr DType dtype_of<int32_t> = DType::int32;
template <> inline constexpr DType dtype_of<int64_t> = DType::int64;
template <> inline constexpr DType dtype_of<uint8_t> = DType::uint8;
template <> inline constexpr DType dtype_of<uint16_t> = DType::uint16;
template <> inline constexpr DType dtype_of<uint32_t> = DType::uint32;
template <> inline constexpr DType dtype_of<uint64_t> = DType::uint64;
template <> inline constexpr DType dtype_of<bool> = DType::boolean;
// clang-format on

template <class T>
concept Element = dtype_of<std::remove_const_t<T>> != DType::none;

/// The unsigned integer of the same size as `T`.
template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                       std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

}  // namespace nan8
