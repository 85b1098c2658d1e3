/// The one table of which operation takes which types.
#include "host/api/checks/supported_types.hpp"

#include <algorithm>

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
constexpr TypeSet wide_floats = set_of(float64, float32, float16, bfloat16);
constexpr TypeSet floats = fp8 | wide_floats;
constexpr TypeSet numbers =
    floats | set_of(int8, int16, int32, int64, uint8, uint16, uint32, uint64);
constexpr TypeSet same_as_input = 0;

struct Signature {
  nan8_operation operation;
  TypeSet inputs;
  TypeSet outputs;
  const char* in_words;
};

constexpr Signature signatures[] = {
    {NAN8_OPERATION_CAST, floats, fp8, "a float type to fp8, or fp8 to a float type"},
    {NAN8_OPERATION_CAST, fp8, floats, ""},
    {NAN8_OPERATION_MIN_MAX, numbers, same_as_input, "a float or integer type to the same type"},
    {NAN8_OPERATION_CLASSIFY, numbers, set_of(boolean), "a float or integer type to bool"},
    {NAN8_OPERATION_SCAN, numbers, set_of(int64), "a float or integer type to int64"},
    {NAN8_OPERATION_ARG_MIN_MAX, numbers, set_of(int32, int64),
     "a float or integer type to int32 or int64 indices"},
    {NAN8_OPERATION_FOLD_MIN_MAX, numbers, same_as_input,
     "a float or integer type to values of the same type"},
    {NAN8_OPERATION_QUANTIZE, wide_floats, fp8, "float64, float32, float16 or bfloat16 to fp8"},
    {NAN8_OPERATION_DEQUANTIZE, fp8, wide_floats, "fp8 to float64, float32, float16 or bfloat16"},
    {NAN8_OPERATION_TO_FNUZ, set_of(float8_e4m3fn), set_of(float8_e4m3fnuz),
     "float8_e4m3fn to float8_e4m3fnuz, or float8_e5m2 to float8_e5m2fnuz"},
    {NAN8_OPERATION_TO_FNUZ, set_of(float8_e5m2), set_of(float8_e5m2fnuz), ""},
};

bool supports(nan8_operation operation, DType x, DType out) {
  return std::ranges::any_of(signatures, [&](const Signature& row) {
    const TypeSet outputs = row.outputs == same_as_input ? set_of(x) : row.outputs;
    return row.operation == operation && (row.inputs & set_of(x)) != 0 &&
           (outputs & set_of(out)) != 0;
  });
}

}  // namespace

void check_types(nan8_operation operation, const TensorType& x, const TensorType& out) {
  if (supports(operation, x.dtype, out.dtype)) return;
  refuse(NAN8_BAD_TYPE, x.name, " is ", x.format.name, " and ", out.name, " is ", out.format.name,
         ", but the operation takes ",
         std::ranges::find(signatures, operation, &Signature::operation)->in_words);
}

}  // namespace nan8

int nan8_supports(nan8_operation operation, nan8_dtype x, nan8_dtype out) {
  using namespace nan8;
  const auto is_known = [](nan8_dtype type) { return rules::format_of(DType(type)).bits != 0; };
  return is_known(x) && is_known(out) && supports(operation, DType(x), DType(out)) ? 1 : 0;
}
