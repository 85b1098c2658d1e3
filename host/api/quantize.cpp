/// The C functions for quantization.
#include "host/api/checks/quantize.hpp"

#include <algorithm>

#include "host/api/checks/options.hpp"
#include "host/api/checks/quantize_arguments.hpp"
#include "host/api/checks/seed.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/operands.hpp"
#include "host/plan/quantize/scale_grid.hpp"

namespace nan8 {
namespace {

FillJob fill_scales(const Tensor& scale, uint32_t value) {
  const uint64_t code = with_scale_bits(scale.format.bytes(), [&]<class Bits>(Bits) {
    return uint64_t{rules::stored_scale<Bits>(value)};
  });
  return {scale.format.bytes(), code, map_operands(scale)};
}

/// What the six forms of quantize and fake_quantize differ in, besides their scales.
struct Quantization {
  const nan8_tensor* x;
  const nan8_block* block = nullptr;
  const nan8_tensor* out;
  std::optional<nan8_dtype> fake_codes = std::nullopt;  ///< the format that `out` has been through
  const nan8_tensor* out_scale = nullptr;
  const nan8_quantize_options* options;

  DType codes_for(const Tensor& in, const Tensor& result) const {
    if (!fake_codes) {
      check_types(NAN8_OPERATION_QUANTIZE, in, result);
      return result.dtype;
    }
    const DType codes = result_type(NAN8_OPERATION_FAKE_QUANTIZE, in, "dtype", DType(*fake_codes));
    if (result.dtype != in.dtype)
      refuse(NAN8_BAD_TYPE, "out is ", result.format.name, ", but x is ", in.format.name);
    return codes;
  }
};

void quantize(const nan8_context* given_context, const Quantization& call, const Scales& scales) {
  using enum OneFloat::Use;
  using enum ScaleGrid::Positions;
  const nan8_context context = read_context(given_context);
  const Tensor x("x", call.x);
  const Tensor out = Tensor::output(call.fake_codes ? "out" : "q", call.out);
  const Tensor& scale = scales.tensor;
  const DType codes = call.codes_for(x, out);
  check_result_shape(out, x, codes_shape(x, call.block, out.format));
  check_quantize_scale_type(codes, scale, scales.are_given());

  const nan8_quantize_options options = read_options("options", call.options);
  const ScaleLayout layout = read_scale_layout("options->scale_layout", options.scale_layout);
  const ScaleGrid grid(x, call.block, layout);
  scales.are_given() ? grid.check_given(scale) : grid.check_written(scale);
  grid.check_strides(scale);
  const Overflow overflow = read_overflow(options, rules::format_of(codes));
  const rules::ChooseScale choose = read_scale_options(options, rules::format_of(codes), scale);
  const OneFloat amax_out("options->amax_out", options.amax_out, written);
  const OneFloat limit("options->amax_limit_array", options.amax_limit_array, read);
  const OneFloat out_scale("out_scale", call.out_scale, written);
  check_outputs_apart({&x, &scale, &out, limit.get(), amax_out.get(), out_scale.get()});
  const std::optional<NoiseSource> noise =
      read_seed(options.seed, x,
                {&out, scales.are_given() ? nullptr : &scale, amax_out.get(), out_scale.get()});
  if (scales.are_given() && scales.are_readable(context)) check_can_divide_by(scale);
  if (limit.get() != nullptr && context.backend == NAN8_BACKEND_CPU)
    check_can_limit_by(*limit.get());

  const FillJob reset =
      scales.are_given() ? FillJob{}
                         : fill_scales(scale, layout == ScaleLayout::plain ? choose.of_zeros() : 0);
  if (x.size > 0) {
    QuantizeJob job{.to = codes,
                    .from = x.dtype,
                    .overflow = overflow,
                    .divide = options.divide != 0,
                    .is_static = scales.are_given(),
                    .dequantizes = call.fake_codes.has_value(),
                    .noise = noise,
                    .choose_scale = choose,
                    .amax_limit = static_cast<const uint32_t*>(limit.data()),
                    .amax_out = static_cast<int32_t*>(amax_out.data()),
                    .operands = grid.operands(out, x, scale, noise ? needed : unused),
                    .reset_scales = reset};
    scales.put_number_in(job.operands);
    run(context, job);
  } else if (!scales.are_given() && scale.size > 0) {
    run(context, reset);
  }
  if (out_scale.get() != nullptr && scales.number)
    run(context, fill_scales(*out_scale.get(), *scales.number));
}

void dequantize(const nan8_context* given_context, const nan8_tensor* given_q, const Scales& scales,
                const nan8_block* block, ScaleLayout layout, const nan8_tensor* given_out) {
  const nan8_context context = read_context(given_context);
  const Tensor q("q", given_q);
  const Tensor out = Tensor::output("out", given_out);
  check_types(NAN8_OPERATION_DEQUANTIZE, q, out);
  check_result_shape(out, q, values_shape(q));
  check_outputs_apart({&q, &scales.tensor, &out});
  const ScaleGrid grid(q, block, layout);
  check_given_scale_type(NAN8_OPERATION_DEQUANTIZE, scales.tensor);
  grid.check_given(scales.tensor);
  grid.check_strides(scales.tensor);
  if (q.size == 0) return;
  DequantizeJob job{out.dtype, q.dtype, grid.operands(out, q, scales.tensor)};
  scales.put_number_in(job.operands);
  run(context, job);
}

void to_fnuz(const nan8_context* given_context, const nan8_tensor* given_q, const Scales& scales,
             const nan8_tensor* given_out, const nan8_tensor* out_scale) {
  const nan8_context context = read_context(given_context);
  const Tensor q("q", given_q);
  const Tensor out = Tensor::output("out", given_out);
  const Tensor& scale = scales.tensor;
  check_types(NAN8_OPERATION_TO_FNUZ, q, out);
  check_same_shape(out, q);
  check_disjoint_or_same(out, q);
  check_disjoint(out, scale);
  check_given_scale_type(NAN8_OPERATION_TO_FNUZ, scale);
  const Tensor doubled = Tensor::output("out_scale", out_scale);
  if (doubled.dtype != scale.dtype)
    refuse(NAN8_BAD_TYPE, "out_scale is ", doubled.format.name, ", but scale is ",
           scale.format.name);
  scales.number ? check_one_float32(doubled) : check_same_shape(doubled, scale);
  for (const Tensor* other : {&q, &out, &scale}) check_disjoint(doubled, *other);
  if (scales.are_readable(context)) check_can_double(scale);

  if (q.size > 0) run(context, ToFnuzJob{rules::ToFnuz(q.format), map_operands(out, q)});
  if (scales.number) {
    run(context, fill_scales(doubled, rules::DoubleScale<uint32_t>(scale.format)(*scales.number)));
  } else if (doubled.size > 0) {
    run(context, DoubleScalesJob{doubled.format, map_operands(doubled, scale)});
  }
}

}  // namespace
}  // namespace nan8

using namespace nan8;

nan8_status nan8_scale_shape(const nan8_tensor* x, const nan8_block* block, int32_t* rank,
                             int64_t* shape) {
  return guarded(__func__, [&] {
    if (rank == nullptr || shape == nullptr) refuse(NAN8_BAD_VALUE, "rank or shape is NULL");
    const TensorType checked("x", x);
    const ResultShape scales = scales_shape(checked, block);
    *rank = int32_t(std::ranges::copy(scales.shape(), shape).out - shape);
  });
}

nan8_status nan8_quantize(const nan8_context* context, const nan8_tensor* x,
                          const nan8_block* block, const nan8_tensor* q, const nan8_tensor* scale,
                          const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .block = block, .out = q, .options = options},
             Scales::written(scale));
  });
}

nan8_status nan8_quantize_static(const nan8_context* context, const nan8_tensor* x,
                                 const nan8_tensor* scale, const nan8_block* block,
                                 const nan8_tensor* q, const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .block = block, .out = q, .options = options}, Scales(scale));
  });
}

nan8_status nan8_quantize_scalar(const nan8_context* context, const nan8_tensor* x,
                                 const nan8_scalar* scale, const nan8_tensor* q,
                                 const nan8_tensor* out_scale,
                                 const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .out = q, .out_scale = out_scale, .options = options},
             Scales(scale));
  });
}

nan8_status nan8_fake_quantize(const nan8_context* context, const nan8_tensor* x,
                               const nan8_block* block, nan8_dtype dtype, const nan8_tensor* out,
                               const nan8_tensor* scale, const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .block = block, .out = out, .fake_codes = dtype, .options = options},
             Scales::written(scale));
  });
}

nan8_status nan8_fake_quantize_static(const nan8_context* context, const nan8_tensor* x,
                                      const nan8_tensor* scale, const nan8_block* block,
                                      nan8_dtype dtype, const nan8_tensor* out,
                                      const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .block = block, .out = out, .fake_codes = dtype, .options = options},
             Scales(scale));
  });
}

nan8_status nan8_fake_quantize_scalar(const nan8_context* context, const nan8_tensor* x,
                                      const nan8_scalar* scale, nan8_dtype dtype,
                                      const nan8_tensor* out,
                                      const nan8_quantize_options* options) {
  return guarded(__func__, [&] {
    quantize(context, {.x = x, .out = out, .fake_codes = dtype, .options = options}, Scales(scale));
  });
}

nan8_status nan8_dequantize(const nan8_context* context, const nan8_tensor* q,
                            const nan8_tensor* scale, const nan8_block* block,
                            const nan8_tensor* out) {
  return guarded(__func__,
                 [&] { dequantize(context, q, Scales(scale), block, ScaleLayout::plain, out); });
}

nan8_status nan8_dequantize_with_layout(const nan8_context* context, const nan8_tensor* q,
                                        const nan8_tensor* scale, const nan8_block* block,
                                        nan8_scale_layout scale_layout, const nan8_tensor* out) {
  return guarded(__func__, [&] {
    dequantize(context, q, Scales(scale), block, read_scale_layout("scale_layout", scale_layout),
               out);
  });
}

nan8_status nan8_dequantize_scalar(const nan8_context* context, const nan8_tensor* q,
                                   const nan8_scalar* scale, const nan8_tensor* out) {
  return guarded(__func__,
                 [&] { dequantize(context, q, Scales(scale), nullptr, ScaleLayout::plain, out); });
}

nan8_status nan8_to_fnuz(const nan8_context* context, const nan8_tensor* q,
                         const nan8_tensor* scale, const nan8_tensor* out,
                         const nan8_tensor* out_scale) {
  return guarded(__func__, [&] { to_fnuz(context, q, Scales(scale), out, out_scale); });
}

nan8_status nan8_to_fnuz_scalar(const nan8_context* context, const nan8_tensor* q,
                                const nan8_scalar* scale, const nan8_tensor* out,
                                const nan8_tensor* out_scale) {
  return guarded(__func__, [&] { to_fnuz(context, q, Scales(scale), out, out_scale); });
}
