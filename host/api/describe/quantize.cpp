#include "host/api/checks/quantize.hpp"

#include "host/api/describe/description.hpp"
#include "host/plan/quantize/scale_grid.hpp"

namespace nan8 {
namespace {

ScaleGrid grid_of(const Description& call) {
  return {call.x(), call.options.block,
          read_scale_layout("options->scale_layout", call.options.scale_layout)};
}

}  // namespace

void describe_dequantize(Description& call) {
  const DType type = call.chosen_type();
  const ResultShape shape = values_shape(call.x());
  check_size(shape);
  check_given_scale_type(call.operation, *call.inputs[1]);
  grid_of(call).check_given(*call.inputs[1]);
  call.add(type, shape);
}

void describe_quantize(Description& call) {
  const DType codes = call.chosen_type();
  const bool is_fake = call.operation == NAN8_OPERATION_FAKE_QUANTIZE;
  const DType type = is_fake ? call.x().dtype : codes;
  const ResultShape shape = codes_shape(call.x(), call.options.block, rules::format_of(type));
  const ScaleGrid grid = grid_of(call);
  if (const TensorType* given = call.inputs[1]) {
    check_quantize_scale_type(codes, *given, true);
    grid.check_given(*given);
    return call.add(type, shape);
  }
  const nan8_dtype wanted = call.options.scale_dtype;
  const nan8_tensor written{
      nullptr, wanted != 0 ? wanted : nan8_dtype(default_scale_type(codes)), 0, {}, {}};
  const TensorType scale("options->scale_dtype", &written);
  check_quantize_scale_type(codes, scale, false);
  grid.check_type(scale);
  check_size(grid.own_shape());
  call.add(type, shape);
  call.add(scale.dtype, grid.own_shape());
}

void describe_to_fnuz(Description& call) {
  const DType type = result_type(call.operation, call.x());
  const TensorType& scale = *call.inputs[1];
  check_given_scale_type(call.operation, scale);
  call.add(type, same_shape(call.x()));
  call.add(scale.dtype, same_shape(scale, 1));
}

}  // namespace nan8
