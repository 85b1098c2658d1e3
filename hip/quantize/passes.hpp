/// Quantizes in one pass if a group of lanes can hold a block, and else measures first.
#pragma once

#include "hip/quantize/kernel.hpp"
#include "hip/quantize/measure.hpp"
#include "hip/quantize/transposed.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend::quantization {

/// `Out` is uint8_t for codes of any fp8 format.
template <class From, class Out, class Encoder>
void quantize_with(const nan8_context& context, const QuantizeJob& job) {
  constexpr bool can_transpose = std::is_same_v<Out, uint8_t>;
  const ScaledOperands operands = with_best_axis_down(job.operands, ScaledOperands::out);
  const bool transposes = can_transpose && are_transposed(operands, ScaledOperands::out);
  const auto policy_for = [&](bool measures) {
    return Policy(operands, pack_of<From, Out>, {.measures = measures, .applies = 1}, transposes);
  };
  const Extras extras(job);
  if (writes_padding(job) && !extras.padding.has_any()) run(context, job.reset_scales);
  const rules::ChooseScale* choose_scale = job.is_static ? nullptr : &job.choose_scale;
  Policy policy = policy_for(!job.is_static);
  if (!job.is_static && (!policy.holds_blocks() || operands.planes_share_scales())) {
    measure_scales(context, job, operands);
    choose_scale = nullptr;
    policy = policy_for(false);
  }
  auto apply = apply_scales<RowReader<From>, RowWriter<Out>, Encoder>;
  if constexpr (can_transpose) {
    if (transposes) apply = apply_scales<RowReader<From>, TransposingWriter, Encoder>;
  }
  apply(context, operands, policy, Encoder(job), choose_scale, extras);
}

// Each of these has its kernels in a file of its own, so that they compile side by side.
void quantize_to_fp4(const nan8_context& context, const QuantizeJob& job);
void quantize_stochastically(const nan8_context& context, const QuantizeJob& job);
void fake_quantize(const nan8_context& context, const QuantizeJob& job);

}  // namespace nan8::gpu_backend::quantization
