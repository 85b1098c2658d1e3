#include "host/api/checks/seed.hpp"

#include "host/api/checks/refusal.hpp"
#include "nan8/rules/stochastic.hpp"

namespace nan8 {

std::optional<NoiseSource> read_seed(const nan8_seed* given, const TensorType& x,
                                     std::initializer_list<const Tensor*> outputs) {
  if (given == nullptr) return std::nullopt;
  if (!rules::can_round_stochastically(x.format)) {
    refuse(NAN8_BAD_TYPE, x.name, " is ", x.format.name,
           ", but stochastic rounding takes float32, float16 or bfloat16");
  }
  if (given->array == nullptr) return NoiseSource{.seed = given->value};

  const Tensor array("options->seed", given->array);
  if (array.dtype != DType::int64) {
    refuse(NAN8_BAD_TYPE, array.name, " is an array of ", array.format.name,
           ", but should be of int64");
  }
  if (array.rank() != 1 || array.size != 2) {
    refuse(NAN8_BAD_VALUE, array.name, " has shape ", array.shape,
           ", but should have [2]: the seed and the step");
  }
  for (const Tensor* output : outputs) {
    if (output != nullptr) check_disjoint(*output, array);
  }
  return NoiseSource{.array = static_cast<const int64_t*>(array.data), .stride = array.strides[0]};
}

}  // namespace nan8
