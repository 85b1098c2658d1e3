/// nan8_describe gives each result's type and shape, and says where each extent comes from.
#include <gmock/gmock.h>

#include <sstream>

#include "nan8/nan8.hpp"
#include "tests/support/oracle.hpp"

namespace nan8::testing {
namespace {

using enum DType;
using Inputs = std::vector<std::optional<Input>>;
constexpr int64_t unknown = NAN8_UNKNOWN_EXTENT;

Input of(DType type, const Dims& shape) { return {nullptr, type, shape}; }

/// An origin as a formula, in which the inputs are called a, b and c.
std::string formula(const nan8_extent_origin& origin) {
  if (origin.inputs == 0) return std::to_string(origin.addend);
  std::string text;
  for (int i = 0; i < 3; ++i) text.append(origin.inputs >> i & 1, char('a' + i));
  text.append("[").append(std::to_string(origin.axis)).append("]");
  if (origin.divisor != 1) text.append("/").append(std::to_string(origin.divisor));
  if (origin.multiplier != 1) text.append("*").append(std::to_string(origin.multiplier));
  return origin.addend != 0 ? text + std::to_string(origin.addend) : text;
}

/// Each result as its type and then `extent=formula` for each axis, or else the refusal.
std::string described(nan8_operation operation, const Inputs& inputs,
                      const DescribeOptions& options = {}) {
  std::ostringstream text;
  try {
    for (const nan8_result& result : describe(operation, inputs, options)) {
      text << oracle::name(DType(result.dtype));
      for (int i = 0; i < result.rank; ++i) {
        text << ' ' << result.shape[i] << '=' << formula(result.origins[i]);
      }
      text << ';';
    }
  } catch (const Error& error) {
    return error.what();
  }
  return text.str();
}

TEST(Describe, ElementWiseCalls) {
  EXPECT_EQ(described(NAN8_OPERATION_CAST, {of(float32, {0, 3})}, {float8_e5m2}),
            "float8_e5m2 0=a[-2] 3=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_CLASSIFY, {of(float8_e8m0fnu, {})}), "bool;");
  EXPECT_EQ(described(NAN8_OPERATION_SCAN, {of(int8, {5, 5})}), "int64 3=3;");
  EXPECT_EQ(described(NAN8_OPERATION_MIN_MAX, {of(int8, {2, 1, 1, 4}), of(int8, {0, 1, 4})}),
            "int8 2=a[-4] 0=b[-3] 1=1 4=ab[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_CLAMP, {of(boolean, {3}), std::nullopt, of(boolean, {2, 1})}),
            "bool 2=c[-2] 3=a[-1];");
}

TEST(Describe, Reductions) {
  const Input x = of(float16, {2, 3, 4});
  EXPECT_EQ(described(NAN8_OPERATION_ARG_MIN_MAX, {x}), "float16;int64;");
  EXPECT_EQ(described(NAN8_OPERATION_ARG_MIN_MAX, {x}, {.dtype = int32, .axes = Dims{-2}}),
            "float16 2=a[-3] 4=a[-1];int32 2=a[-3] 4=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_FOLD_MIN_MAX, {x}, {.axes = Dims{2, 0}, .keep_axes = true}),
            "float16 1=1 3=a[-2] 1=1;");
  EXPECT_EQ(described(NAN8_OPERATION_FOLD_MIN_MAX, {of(int8, {2})}, {.axes = Dims{}}),
            "int8 2=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_FOLD_MIN_MAX, {of(int8, {})}, {.axes = Dims{-1}}), "int8;");
  EXPECT_EQ(described(NAN8_OPERATION_SEGMENT_ARG_MIN_MAX, {of(int8, {9, 2}), of(int32, {6})}),
            "int8 5=b[-1]-1 2=a[-1];int64 5=b[-1]-1 2=a[-1];");
}

TEST(Describe, Quantization) {
  const Input q = of(float8_e5m2, {2, 33});
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {of(float32, {4})}, {float8_e5m2}),
            "float8_e5m2 4=a[-1];float32;");
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {of(float32, {5, 2, 33})},
                      {float8_e5m2, float8_e8m0fnu, {-1, 32}}),
            "float8_e5m2 5=a[-3] 2=a[-2] 33=a[-1];float8_e8m0fnu 5=a[-3] 1=1 2=a[-1]/32;");
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {of(float32, {4}), of(float16, {})}, {float8_e5m2}),
            "float8_e5m2 4=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_DEQUANTIZE, {q, of(bfloat16, {2, 1})},
                      {.dtype = float16, .block = per_token}),
            "float16 2=a[-2] 33=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_TO_FNUZ, {q, of(bfloat16, {7})}),
            "float8_e5m2fnuz 2=a[-2] 33=a[-1];bfloat16 7=b[-1];");
}

TEST(Describe, Fp4AndPaddedScales) {
  constexpr DType fp4 = float4_e2m1fn_x2;
  const DescribeOptions tiled{
      .dtype = fp4, .block = {1, 32}, .scale_layout = ScaleLayout::tiles_32x8};
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {of(bfloat16, {33, 258})}, tiled),
            "float4_e2m1fn_x2 33=a[-2] 129=a[-1]/2;float8_e8m0fnu 64=a[-2]/32*32 16=a[-1]/256*8;");
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {of(bfloat16, {unknown})}, {fp4}),
            "float4_e2m1fn_x2 -1=a[-1]/2;float8_e8m0fnu;");
  EXPECT_EQ(described(NAN8_OPERATION_DEQUANTIZE, {of(fp4, {9}), of(float8_e4m3fn, {2})},
                      {.dtype = float16, .block = {1, 16}}),
            "float16 18=a[-1]*2;");
  EXPECT_EQ(described(NAN8_OPERATION_FAKE_QUANTIZE, {of(float16, {33})},
                      {.dtype = fp4, .block = {1, 32}}),
            "float16 33=a[-1];float8_e8m0fnu 2=a[-1]/32;");
  EXPECT_EQ(
      described(NAN8_OPERATION_FAKE_QUANTIZE, {of(float16, {33}), of(float32, {})}, {float8_e5m2}),
      "float16 33=a[-1];");
  EXPECT_THAT(described(NAN8_OPERATION_QUANTIZE, {of(float16, {33})}, {fp4}),
              ::testing::HasSubstr("the last axis must be even"));
}

TEST(Describe, UnknownExtents) {
  const Input x = of(float32, {unknown, unknown});
  EXPECT_EQ(described(NAN8_OPERATION_MIN_MAX, {of(float32, {1, 5}), x}),
            "float32 -1=b[-2] 5=ab[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_FOLD_MIN_MAX, {x}, {.axes = Dims{1}}), "float32 -1=a[-2];");
  EXPECT_EQ(described(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {x, of(int64, {unknown})}),
            "float32 -1=b[-1]-1 -1=a[-1];");
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {x}, {.dtype = float8_e5m2, .block = {128, -1}}),
            "float8_e5m2 -1=a[-2] -1=a[-1];float32 -1=a[-2]/128 1=1;");
  EXPECT_EQ(described(NAN8_OPERATION_QUANTIZE, {x, of(float32, {9, 1})},
                      {.dtype = float8_e5m2, .block = per_token}),
            "float8_e5m2 -1=a[-2] -1=a[-1];");
}

TEST(Describe, Refusals) {
  const Input x = of(float32, {2, 3});
  const std::pair<std::string, const char*> refusals[] = {
      {described(0, {x}), "nan8_describe: operation is 0"},
      {described(NAN8_OPERATION_CAST, {x, x}), "input_count is 2, outside 1 to 1"},
      {described(NAN8_OPERATION_TO_FNUZ, {x, std::nullopt}), "scale is NULL"},
      {described(NAN8_OPERATION_SCAN, {of(int8, {-2})}), "x has a negative extent"},
      {described(NAN8_OPERATION_CAST, {x}), "options->dtype is 0, but has no default"},
      {described(NAN8_OPERATION_CAST, {x}, {DType(99)}), "options->dtype has the unknown dtype 99"},
      {described(NAN8_OPERATION_CAST, {x}, {int8}), "x is float32 and options->dtype is int8, but"},
      {described(NAN8_OPERATION_TO_FNUZ, {x, x}), "q is float32, but the operation takes"},
      {described(NAN8_OPERATION_MIN_MAX, {x, of(int8, {})}), "a is float32 and b is int8"},
      {described(NAN8_OPERATION_CLAMP, {x, x, of(float32, {2})}),
       "lo has shape [2, 3] and hi has shape [2], which don't broadcast"},
      {described(NAN8_OPERATION_MIN_MAX, {of(int8, {1 << 30}), of(int8, {1 << 30, 1})}),
       "the result has shape [1073741824, 1073741824], which is more than 2^56 elements"},
      {described(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX,
                 {of(int8, {1, 1 << 30}), of(int32, {1 << 30})}),
       "more than 2^56 elements"},
      {described(NAN8_OPERATION_ARG_MIN_MAX, {x}, {.axes = Dims{0, 1}}), "along one axis"},
      {described(NAN8_OPERATION_ARG_MIN_MAX, {of(int8, {3, 1 << 30})}, {int32}), "can't count"},
      {described(NAN8_OPERATION_FOLD_MIN_MAX, {of(int8, {unknown, 0})}), "nothing to reduce"},
      {described(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX, {x, x}), "offsets is float32"},
      {described(NAN8_OPERATION_QUANTIZE, {x}, {float8_e5m2, float16}),
       "options->scale_dtype is float16, but scales are written as"},
      {described(NAN8_OPERATION_QUANTIZE, {x, x}, {.dtype = float8_e5m2, .block = per_token}),
       "scale has shape [2, 3], but"},
  };
  for (const auto& [said, wanted] : refusals) EXPECT_THAT(said, ::testing::HasSubstr(wanted));
  EXPECT_EQ(nan8_describe(NAN8_OPERATION_CAST, nullptr, 1, nullptr, nullptr, nullptr),
            NAN8_BAD_VALUE);
}

}  // namespace
}  // namespace nan8::testing
