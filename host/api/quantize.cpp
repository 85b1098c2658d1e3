/// The C functions for quantization.
#include "host/api/checks/quantize.hpp"

#include <algorithm>

#include "host/api/checks/options.hpp"
#include "host/api/checks/supported_types.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/operands.hpp"
#include "host/plan/quantize/scale_grid.hpp"

namespace nan8 {
namespace {

/// The checked arguments that every call with scales has.
struct ScaledCall {
  nan8_context context;
  Tensor in;
  Tensor out;
  Tensor scale;

  ScaledCall(nan8_operation operation, const nan8_context* context, const Tensor& in,
             const Tensor& out, const Tensor& scale)
      : context(read_context(context)), in(in), out(out), scale(scale) {
    check_types(operation, in, out);
    check_same_shape(out, in);
    check_disjoint_or_same(out, in);
    check_disjoint(out, scale);
  }
};

FillJob fill_scales(const Tensor& scale, uint32_t value) {
  const uint64_t code = with_scale_bits(scale.format.bytes(), [&]<class Bits>(Bits) {
    return uint64_t{rules::stored_scale<Bits>(value)};
  });
  return {scale.format.bytes(), code, map_operands(scale)};
}

enum class Scales : uint8_t { measured, given };

void quantize(Scales scales, const nan8_context* context, const nan8_tensor* x,
              const nan8_block* block, const nan8_tensor* q, const nan8_tensor* scale,
              const nan8_quantize_options* given_options) {
  const bool is_static = scales == Scales::given;
  const ScaledCall call(NAN8_OPERATION_QUANTIZE, context, {"x", x}, Tensor::output("q", q),
                        is_static ? Tensor("scale", scale) : Tensor::output("scale", scale));
  const ScaleGrid blocks(call.in, block);
  if (is_static) {
    check_given_scale_type(call.scale);
    blocks.check_scale_shape(call.scale);
  } else {
    check_written_scale_type(call.scale);
    blocks.check_written_shape(call.scale);
  }
  const nan8_quantize_options options = read_options("options", given_options);
  const Overflow overflow = read_enum("options->overflow", options.overflow, Overflow::nan);
  const rules::ChooseScale choose = read_scale_options(options, call.out.format, call.scale);
  if (is_static) {
    check_can_divide_by(call.context, call.scale);
  } else {
    check_disjoint(call.scale, call.in);
  }

  const FillJob reset = is_static ? FillJob{} : fill_scales(call.scale, choose.of_zeros());
  if (call.in.size > 0) {
    run(call.context,
        QuantizeJob{call.out.dtype, call.in.dtype, overflow, options.divide != 0, is_static, choose,
                    blocks.operands(call.out, call.in, call.scale), reset});
  } else if (!is_static && call.scale.size > 0) {
    run(call.context, reset);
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
  return guarded(__func__,
                 [&] { quantize(Scales::measured, context, x, block, q, scale, options); });
}

nan8_status nan8_quantize_static(const nan8_context* context, const nan8_tensor* x,
                                 const nan8_tensor* scale, const nan8_block* block,
                                 const nan8_tensor* q, const nan8_quantize_options* options) {
  return guarded(__func__, [&] { quantize(Scales::given, context, x, block, q, scale, options); });
}

nan8_status nan8_dequantize(const nan8_context* context, const nan8_tensor* q,
                            const nan8_tensor* scale, const nan8_block* block,
                            const nan8_tensor* out) {
  return guarded(__func__, [&] {
    const ScaledCall call(NAN8_OPERATION_DEQUANTIZE, context, {"q", q}, Tensor::output("out", out),
                          {"scale", scale});
    const ScaleGrid blocks(call.in, block);
    check_given_scale_type(call.scale);
    blocks.check_scale_shape(call.scale);
    if (call.in.size == 0) return;
    run(call.context, DequantizeJob{call.out.dtype, call.in.dtype,
                                    blocks.operands(call.out, call.in, call.scale)});
  });
}

nan8_status nan8_to_fnuz(const nan8_context* context, const nan8_tensor* q,
                         const nan8_tensor* scale, const nan8_tensor* out,
                         const nan8_tensor* out_scale) {
  return guarded(__func__, [&] {
    const ScaledCall call(NAN8_OPERATION_TO_FNUZ, context, {"q", q}, Tensor::output("out", out),
                          {"scale", scale});
    check_given_scale_type(call.scale);
    const Tensor doubled = Tensor::output("out_scale", out_scale);
    if (doubled.dtype != call.scale.dtype) {
      refuse(NAN8_BAD_TYPE, "out_scale is ", doubled.format.name, ", but scale is ",
             call.scale.format.name);
    }
    check_same_shape(doubled, call.scale);
    for (const Tensor* other : {&call.in, &call.out, &call.scale}) check_disjoint(doubled, *other);
    check_can_double(call.context, call.scale);
    if (call.in.size > 0) {
      run(call.context, ToFnuzJob{rules::ToFnuz(call.in.format), map_operands(call.out, call.in)});
    }
    if (doubled.size > 0) {
      run(call.context, DoubleScalesJob{doubled.format, map_operands(doubled, call.scale)});
    }
  });
}
