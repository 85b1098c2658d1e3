/// Codes with scales.
#include "nan8/rules/format.hpp"
#include "python/src/operations/families.hpp"
#include "python/src/operations/parameters.hpp"

namespace nan8::binding {
namespace {

using ScaleRule =
    OptionalChoice<"scale_rule", "exact", "pow2_ceil", "pow2_floor", "reciprocal", "pow2_even">;
using Block = Pointed<"block", Kind::block, nan8_block, true>;
using ScaleLayout = Added<Choice<"scale_layout", "plain", "32x8">>;
using AmaxOut = Added<UpdatedArray<"amax_out">>;

/// Whether a call writes codes, or what they dequantize to.
enum Product : nan8_operation {
  codes = NAN8_OPERATION_QUANTIZE,
  fake = NAN8_OPERATION_FAKE_QUANTIZE
};

/// Given scales, in which uint8 means e8m0.
struct Scales : Array<"scale"> {
  static constexpr bool is_number = false;

  Scales(Call& call, const Argument& given) : Pointed(call, given) {
    if (value->dtype != NAN8_UINT8) return;
    relabelled = {value->data, NAN8_FLOAT8_E8M0FNU, value->rank, value->shape, value->strides};
    value = &relabelled;
    call.store_e8m0_as_uint8();
  }
  Scales(const Scales&) = delete;

  const nan8_tensor* outline() const { return value; }

  nan8_tensor relabelled{};
};

/// One scale that is a number, and so reaches a GPU with the launch.
struct OneScale : Number<"scale"> {
  static constexpr bool is_number = true;

  using Pointed::Pointed;

  static const nan8_tensor* outline() {
    static constexpr nan8_tensor one_float{nullptr, NAN8_FLOAT32, 0, nullptr, nullptr};
    return &one_float;
  }
};

struct ScaleType : OptionalType<"scale_dtype"> {
  ScaleType(Call& call, const Argument& given) : OptionalType(call, given) {
    if (value != NAN8_UINT8) return;
    value = NAN8_FLOAT8_E8M0FNU;
    call.store_e8m0_as_uint8();
  }
};

template <Product Writes>
void measure(Call& call, Array<"x"> x, Type<"dtype"> dtype, Block block, ScaleType scale_dtype,
             ScaleRule scale_rule, OptionalNumber<"bound"> bound,
             OptionalNumber<"amax_limit"> amax_limit, OptionalNumber<"min_scale"> min_scale,
             Flag<"divide"> divide, Overflow overflow, ScaleLayout scale_layout,
             Added<OptionalArray<"amax_limit_array">> amax_limit_array, Rounding rounding,
             SeedValue seed, SeedArray seed_array, AmaxOut amax_out) {
  const Noise noise(rounding, seed, seed_array);
  const nan8_quantize_options options{.size = sizeof(options),
                                      .overflow = overflow,
                                      .scale_rule = scale_rule,
                                      .divide = divide,
                                      .bound = bound,
                                      .amax_limit = amax_limit,
                                      .min_scale = min_scale,
                                      .seed = noise.seed(),
                                      .amax_out = amax_out,
                                      .amax_limit_array = amax_limit_array,
                                      .scale_layout = scale_layout};
  const auto* out = call.prepare(
      Writes, {x},
      {.dtype = dtype, .scale_dtype = scale_dtype, .block = block, .scale_layout = scale_layout},
      Call::first_like_input);
  if constexpr (Writes == fake) {
    call.run(nan8_fake_quantize, x, block, dtype, &out[0], &out[1], &options);
  } else {
    call.run(nan8_quantize, x, block, &out[0], &out[1], &options);
  }
}

template <Product Writes, class Scale>
void apply(Call& call, Array<"x"> x, Scale scale, Type<"dtype"> dtype, Block block,
           OptionalNumber<"bound"> bound, Flag<"divide"> divide, Overflow overflow,
           ScaleLayout scale_layout, Rounding rounding, SeedValue seed, SeedArray seed_array,
           AmaxOut amax_out) {
  const Noise noise(rounding, seed, seed_array);
  const nan8_quantize_options options{.size = sizeof(options),
                                      .overflow = overflow,
                                      .divide = divide,
                                      .bound = bound,
                                      .seed = noise.seed(),
                                      .amax_out = amax_out,
                                      .scale_layout = scale_layout};
  const auto* out = call.prepare(Writes, {x, scale.outline()},
                                 {.dtype = dtype, .block = block, .scale_layout = scale_layout},
                                 Call::first_like_input);
  if constexpr (Writes == fake && Scale::is_number) {
    call.run(nan8_fake_quantize_scalar, x, scale, dtype, out, &options);
  } else if constexpr (Writes == fake) {
    call.run(nan8_fake_quantize_static, x, scale, block, dtype, out, &options);
  } else if constexpr (Scale::is_number) {
    call.prepare_one_scale();
    call.run(nan8_quantize_scalar, x, scale, &out[0], &out[1], &options);
  } else {
    call.run(nan8_quantize_static, x, scale, block, out, &options);
  }
}

/// `format` says what a uint8 `q` holds.
nan8_tensor with_format(const nan8_tensor* q, nan8_dtype format) {
  const auto name_of = [](nan8_dtype dtype) {
    return std::string(rules::format_of(DType(dtype)).name);
  };
  if (format == 0 && q->dtype == NAN8_UINT8)
    throw Error(NAN8_BAD_TYPE, "q is uint8, so format has to say which codes it holds");
  if (format == 0 || format == q->dtype) return *q;
  if (nan8_supports(NAN8_OPERATION_DEQUANTIZE, format, NAN8_FLOAT32) == 0)
    throw Error(NAN8_BAD_TYPE, "format is " + name_of(format) + ", but should be fp8 or fp4");
  if (q->dtype != NAN8_UINT8)
    throw Error(NAN8_BAD_TYPE, "q is " + name_of(q->dtype) + ", but format is " + name_of(format));
  return {q->data, format, q->rank, q->shape, q->strides};
}

template <class Scale>
void dequantize(Call& call, Array<"q"> given, Scale scale, Type<"dtype"> dtype, Block block,
                Added<OptionalType<"format">> format, ScaleLayout scale_layout) {
  const nan8_tensor q = with_format(given, format);
  const auto* out = call.prepare(NAN8_OPERATION_DEQUANTIZE, {&q, scale.outline()},
                                 {.dtype = dtype, .block = block, .scale_layout = scale_layout},
                                 Call::first_like_input);
  if constexpr (Scale::is_number) {
    call.run(nan8_dequantize_scalar, &q, scale, out);
  } else {
    call.run(nan8_dequantize_with_layout, &q, scale, block, scale_layout, out);
  }
}

template <auto Function, class Scale>
void to_fnuz(Call& call, Array<"q"> q, Scale scale, Type<"dtype"> dtype) {
  const auto* out =
      call.prepare(NAN8_OPERATION_TO_FNUZ, {q, scale.outline()}, {.dtype = dtype},
                   Scale::is_number ? Call::first_like_input : Call::each_like_its_input);
  call.run(Function, q, scale, &out[0], &out[1]);
}

constexpr Operation all[] = {
    operation<measure<codes>, "q", "scale">("quantize"),
    operation<apply<codes, Scales>, "q">("quantize_static"),
    operation<apply<codes, OneScale>, "q", "out_scale">("quantize_scalar"),
    operation<measure<fake>, "out", "scale">("fake_quantize"),
    operation<apply<fake, Scales>, "out">("fake_quantize_static"),
    operation<apply<fake, OneScale>, "out">("fake_quantize_scalar"),
    operation<dequantize<Scales>, "out">("dequantize"),
    operation<dequantize<OneScale>, "out">("dequantize_scalar"),
    operation<to_fnuz<nan8_to_fnuz, Scales>, "out", "out_scale">("to_fnuz"),
    operation<to_fnuz<nan8_to_fnuz_scalar, OneScale>, "out", "out_scale">("to_fnuz_scalar"),
};

}  // namespace

std::span<const Operation> quantize_operations() { return all; }

}  // namespace nan8::binding
