/// Quantizes in one pass if a group of lanes can hold a block, and else measures first.
#include "hip/quantize/encode.hpp"
#include "hip/quantize/kernel.hpp"
#include "hip/quantize/measure.hpp"
#include "hip/quantize/transposed.hpp"
#include "host/plan/backends.hpp"

namespace nan8::gpu_backend {

void run(const nan8_context& context, const QuantizeJob& job) {
  using namespace quantization;
  const ScaledOperands operands = with_best_axis_down(job.operands, ScaledOperands::out);
  const bool transposes = are_transposed(operands, ScaledOperands::out);
  with_wide_float_type(job.from, [&]<class From>(From) {
    const auto policy_for = [&](bool measures) {
      return Policy(operands, pack_of<From, uint8_t>, {.measures = measures, .applies = 1},
                    transposes);
    };
    const rules::ChooseScale* choose_scale = job.is_static ? nullptr : &job.choose_scale;
    Policy policy = policy_for(!job.is_static);
    if (!job.is_static && (!policy.holds_blocks() || operands.planes_share_scales())) {
      measure_scales(context, job.from, operands, job.choose_scale);
      choose_scale = nullptr;
      policy = policy_for(false);
    }
    const auto apply = transposes ? apply_scales<RowReader<From>, TransposingWriter, Quantize>
                                  : apply_scales<RowReader<From>, RowWriter<uint8_t>, Quantize>;
    apply(context, operands, policy, Quantize(job), choose_scale);
  });
}

}  // namespace nan8::gpu_backend
