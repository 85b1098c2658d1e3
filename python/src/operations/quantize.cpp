/// Codes with scales.
#include "python/src/operations/families.hpp"
#include "python/src/operations/parameters.hpp"

namespace nan8::binding {
namespace {

using ScaleRule = OptionalChoice<"scale_rule", "exact", "pow2_ceil", "pow2_floor", "reciprocal">;
using Block = Pointed<"block", Kind::block, nan8_block, true>;

/// Given scales, in which uint8 means e8m0.
struct Scales : Array<"scale"> {
  Scales(Call& call, const Argument& given) : Pointed(call, given) {
    if (!value || value->dtype != NAN8_UINT8) return;
    value->dtype = NAN8_FLOAT8_E8M0FNU;
    call.store_e8m0_as_uint8();
  }
};

struct ScaleType : Plain<"scale_dtype", Kind::dtype, nan8_dtype> {
  ScaleType(Call& call, const Argument& given) : Plain(call, given) {
    if (value != NAN8_UINT8) return;
    value = NAN8_FLOAT8_E8M0FNU;
    call.store_e8m0_as_uint8();
  }
};

void quantize(Call& call, Array<"x"> x, Type<"dtype"> dtype, Block block, ScaleType scale_dtype,
              ScaleRule scale_rule, OptionalNumber<"bound"> bound,
              OptionalNumber<"amax_limit"> amax_limit, OptionalNumber<"min_scale"> min_scale,
              Flag<"divide"> divide, Overflow overflow) {
  const nan8_quantize_options options{.size = sizeof(options),
                                      .overflow = overflow,
                                      .scale_rule = scale_rule,
                                      .divide = divide,
                                      .bound = bound,
                                      .amax_limit = amax_limit,
                                      .min_scale = min_scale};
  const auto* out = call.prepare(NAN8_OPERATION_QUANTIZE, {x},
                                 {.dtype = dtype, .scale_dtype = scale_dtype, .block = block},
                                 Call::first_like_input);
  call.run(nan8_quantize, x, block, &out[0], &out[1], &options);
}

void quantize_static(Call& call, Array<"x"> x, Scales scale, Type<"dtype"> dtype, Block block,
                     OptionalNumber<"bound"> bound, Flag<"divide"> divide, Overflow overflow) {
  const nan8_quantize_options options{
      .size = sizeof(options), .overflow = overflow, .divide = divide, .bound = bound};
  const auto* q = call.prepare(NAN8_OPERATION_QUANTIZE, {x, scale},
                               {.dtype = dtype, .block = block}, Call::first_like_input);
  call.run(nan8_quantize_static, x, scale, block, q, &options);
}

void dequantize(Call& call, Array<"q"> q, Scales scale, Type<"dtype"> dtype, Block block) {
  const auto* out = call.prepare(NAN8_OPERATION_DEQUANTIZE, {q, scale},
                                 {.dtype = dtype, .block = block}, Call::first_like_input);
  call.run(nan8_dequantize, q, scale, block, out);
}

void to_fnuz(Call& call, Array<"q"> q, Scales scale, Type<"dtype"> dtype) {
  const auto* out =
      call.prepare(NAN8_OPERATION_TO_FNUZ, {q, scale}, {.dtype = dtype}, Call::each_like_its_input);
  call.run(nan8_to_fnuz, q, scale, &out[0], &out[1]);
}

constexpr Operation all[] = {
    operation<quantize, "q", "scale">("quantize"),
    operation<quantize_static, "q">("quantize_static"),
    operation<dequantize, "out">("dequantize"),
    operation<to_fnuz, "out", "out_scale">("to_fnuz"),
};

}  // namespace

std::span<const Operation> quantize_operations() { return all; }

}  // namespace nan8::binding
