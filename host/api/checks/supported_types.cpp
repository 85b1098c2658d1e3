#include "host/api/checks/supported_types.hpp"

#include <algorithm>
#include <bit>

#include "host/api/checks/refusal.hpp"

namespace nan8 {
namespace {

using TypeSet = uint64_t;

template <class... Types>
constexpr TypeSet set_of(Types... types) {
  return ((TypeSet{1} << int(types)) | ...);
}

using enum DType;
constexpr TypeSet fp8 = set_of(float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz);
constexpr TypeSet fp4 = set_of(float4_e2m1fn_x2);
constexpr TypeSet wide_floats = set_of(float64, float32, float16, bfloat16);
constexpr TypeSet floats = fp8 | wide_floats;
constexpr TypeSet e8m0 = set_of(float8_e8m0fnu);
constexpr TypeSet numbers =
    floats | set_of(boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64);
constexpr TypeSet same_as_input = 0;

constexpr TypeSet written_scales = set_of(float32, bfloat16) | e8m0;
constexpr TypeSet given_scales = written_scales | set_of(float16);

/// An operation takes any of `inputs` to any of `outputs`. It may have several rows, and the first
/// describes them all in words.
struct Signature {
  nan8_operation operation;
  TypeSet inputs;
  TypeSet outputs;
  const char* in_words = nullptr;
  DType by_default = none;  ///< needed only where there is a choice

  TypeSet outputs_for(DType x) const {
    if ((inputs & set_of(x)) == 0) return 0;
    return outputs == same_as_input ? set_of(x) : outputs;
  }
};

constexpr Signature signatures[] = {
    {NAN8_OPERATION_CAST, floats | e8m0, floats,
     "a float type or float8_e8m0fnu to a float type; fp4 has no NaN and needs scales, so it is "
     "for "
     "quantize and dequantize"},
    {NAN8_OPERATION_MIN_MAX, numbers, same_as_input, "a float or integer type to the same type"},
    {NAN8_OPERATION_CLASSIFY, numbers | e8m0, set_of(boolean), "a float or integer type to bool"},
    {NAN8_OPERATION_SCAN, numbers | e8m0, set_of(int64), "a float or integer type to int64"},
    {NAN8_OPERATION_ARG_MIN_MAX, numbers, set_of(int32, int64),
     "a float or integer type to int32 or int64 indices", int64},
    {NAN8_OPERATION_FOLD_MIN_MAX, numbers, same_as_input,
     "a float or integer type to values of the same type"},
    {NAN8_OPERATION_QUANTIZE, wide_floats, fp8 | fp4,
     "float64, float32, float16 or bfloat16 to fp8 or fp4"},
    {NAN8_OPERATION_DEQUANTIZE, fp8 | fp4, wide_floats,
     "fp8 or fp4 to float64, float32, float16 or bfloat16"},
    {NAN8_OPERATION_TO_FNUZ, set_of(float8_e4m3fn), set_of(float8_e4m3fnuz),
     "float8_e4m3fn to float8_e4m3fnuz, or float8_e5m2 to float8_e5m2fnuz"},
    {NAN8_OPERATION_TO_FNUZ, set_of(float8_e5m2), set_of(float8_e5m2fnuz)},
};

/// The operation whose rows in the table serve this one.
nan8_operation listed_as(nan8_operation operation) {
  switch (operation) {
    case NAN8_OPERATION_CLAMP: return NAN8_OPERATION_MIN_MAX;
    case NAN8_OPERATION_FAKE_QUANTIZE: return NAN8_OPERATION_QUANTIZE;
    case NAN8_OPERATION_TOPK:
    case NAN8_OPERATION_SEGMENT_TOPK:
    case NAN8_OPERATION_SEGMENT_ARG_MIN_MAX: return NAN8_OPERATION_ARG_MIN_MAX;
    case NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX: return NAN8_OPERATION_FOLD_MIN_MAX;
    default: return operation;
  }
}

const Signature& first_row(nan8_operation operation) {
  return *std::ranges::find(signatures, listed_as(operation), &Signature::operation);
}

TypeSet outputs_for(nan8_operation operation, DType x) {
  const nan8_operation listed = listed_as(operation);
  TypeSet outputs = 0;
  for (const Signature& row : signatures) {
    if (row.operation == listed) outputs |= row.outputs_for(x);
  }
  return outputs;
}

void check_pair(nan8_operation operation, const TensorType& x, const char* name, DType out) {
  if ((outputs_for(operation, x.dtype) & set_of(out)) != 0) return;
  refuse(NAN8_BAD_TYPE, x.name, " is ", x.format.name, " and ", name, " is ",
         rules::format_of(out).name, ", but the operation takes ", first_row(operation).in_words);
}

void check_scale_type(const TensorType& scale, TypeSet allowed, const char* in_words) {
  if ((allowed & set_of(scale.dtype)) != 0) return;
  refuse(NAN8_BAD_TYPE, scale.name, " is ", scale.format.name, ", but ", in_words);
}

}  // namespace

void check_types(nan8_operation operation, const TensorType& x, const TensorType& out) {
  check_pair(operation, x, out.name, out.dtype);
}

DType result_type(nan8_operation operation, const TensorType& x, const char* name, DType wanted) {
  if (wanted != none) {
    read_format(name, nan8_dtype(wanted));
    check_pair(operation, x, name, wanted);
    return wanted;
  }
  const TypeSet outputs = outputs_for(operation, x.dtype);
  if (std::has_single_bit(outputs)) return DType(std::countr_zero(outputs));
  const Signature& row = first_row(operation);
  if (outputs == 0) {
    refuse(NAN8_BAD_TYPE, x.name, " is ", x.format.name, ", but the operation takes ",
           row.in_words);
  }
  if (row.by_default == none) refuse(NAN8_BAD_TYPE, name, " is 0, but has no default");
  return row.by_default;
}

DType default_scale_type(DType codes) {
  return codes == DType::float4_e2m1fn_x2 ? DType::float8_e8m0fnu : float32;
}

void check_given_scale_type(nan8_operation operation, const TensorType& scale) {
  if (operation == NAN8_OPERATION_DEQUANTIZE) {
    return check_scale_type(
        scale, given_scales | set_of(DType::float8_e4m3fn),
        "scales are float32, bfloat16, float16, float8_e8m0fnu or float8_e4m3fn");
  }
  check_scale_type(scale, given_scales, "scales are float32, bfloat16, float16 or float8_e8m0fnu");
}

void check_quantize_scale_type(DType codes, const TensorType& scale, bool is_given) {
  if (codes == DType::float4_e2m1fn_x2) {
    if (is_given) {
      refuse(NAN8_BAD_VALUE, scale.name,
             " is given, but float4_e2m1fn_x2 has no NaN, and records one in a scale that the call "
             "writes");
    }
    return check_scale_type(scale, e8m0, "the scales of float4_e2m1fn_x2 are float8_e8m0fnu");
  }
  if (is_given) return check_given_scale_type(NAN8_OPERATION_QUANTIZE, scale);
  check_scale_type(scale, written_scales,
                   "scales are written as float32, bfloat16 or float8_e8m0fnu");
}

}  // namespace nan8

int nan8_supports(nan8_operation operation, nan8_dtype x, nan8_dtype out) {
  using namespace nan8;
  const auto is_known = [](nan8_dtype type) { return rules::format_of(DType(type)).bits != 0; };
  if (!is_known(x) || !is_known(out)) return 0;
  return (outputs_for(operation, DType(x)) & set_of(out)) != 0 ? 1 : 0;
}
