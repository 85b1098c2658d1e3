/// Broadcasts the operands of an element-wise call, and finds the best order to walk them in.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8 {

MapOperands map_operands(const Tensor& out, const Tensor& x);

/// The operation must be commutative: an input that repeats becomes the second.
MapOperands map_operands(const Tensor& out, const Tensor& a, const Tensor& b);

MapOperands scan_operands(const Tensor& x);

}  // namespace nan8
