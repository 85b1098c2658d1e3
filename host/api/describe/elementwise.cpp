#include "host/api/describe/description.hpp"

namespace nan8 {

void describe_cast(Description& call) { call.add(call.chosen_type(), same_shape(call.x())); }

void describe_element_wise(Description& call) {
  const DType type = result_type(call.operation, call.x());
  for (const TensorType* other : std::span(call.inputs).subspan(1)) {
    if (other != nullptr) check_types(call.operation, call.x(), *other);
  }
  const ResultShape shape = broadcast_shape(call.inputs);
  check_size(shape);
  call.add(type, shape);
}

void describe_scan(Description& call) {
  call.add(result_type(call.operation, call.x()), scan_shape());
}

}  // namespace nan8
