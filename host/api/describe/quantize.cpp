#include "host/api/describe/description.hpp"
#include "host/plan/quantize/scale_grid.hpp"

namespace nan8 {

void describe_with_given_scales(Description& call) {
  const DType type = call.chosen_type();
  const TensorType& scale = *call.inputs[1];
  check_given_scale_type(scale);
  if (call.x().has_unknown_extent() || scale.has_unknown_extent()) {
    scales_shape(call.x(), call.options.block);  // for its checks of the block
  } else {
    ScaleGrid(call.x(), call.options.block).check_scale_shape(scale);
  }
  call.add(type, same_shape(call.x()));
}

void describe_quantize(Description& call) {
  if (call.inputs[1] != nullptr) return describe_with_given_scales(call);
  const DType type = call.chosen_type();
  const ResultShape shape = scales_shape(call.x(), call.options.block);
  const nan8_dtype wanted = call.options.scale_dtype;
  const nan8_tensor given{
      nullptr, wanted != 0 ? wanted : nan8_dtype(default_scale_type), 0, {}, {}};
  const TensorType scale("options->scale_dtype", &given);
  check_written_scale_type(scale);
  call.add(type, same_shape(call.x()));
  call.add(scale.dtype, shape);
}

void describe_to_fnuz(Description& call) {
  const DType type = result_type(call.operation, call.x());
  const TensorType& scale = *call.inputs[1];
  check_given_scale_type(scale);
  call.add(type, same_shape(call.x()));
  call.add(scale.dtype, same_shape(scale, 1));
}

}  // namespace nan8
