/// Reads the seed that asks for stochastic rounding.
#pragma once

#include <initializer_list>
#include <optional>

#include "host/api/checks/tensor.hpp"
#include "host/plan/noise_source.hpp"

namespace nan8 {

/// Gives nothing for NULL, which means rounding to nearest. Refuses an input `x` of a type that
/// can't be rounded stochastically, and an array that one of the call's `outputs` overlaps. Those
/// may be null.
std::optional<NoiseSource> read_seed(const nan8_seed* given, const TensorType& x,
                                     std::initializer_list<const Tensor*> outputs);

}  // namespace nan8
