/// Broadcasts the operands of an element-wise call, and finds the best order to walk them in.
#pragma once

#include "host/api/checks/tensor.hpp"
#include "host/plan/elementwise/jobs.hpp"

namespace nan8 {

MapOperands map_operands(const Tensor& out);
MapOperands map_operands(const Tensor& out, const Tensor& x);

/// For a commutative operation. The input that spans less memory becomes the second, because the
/// kernels' fast paths let only the later inputs be broadcast.
MapOperands map_operands(const Tensor& out, const Tensor& a, const Tensor& b);

MapOperands map_operands(const Tensor& out, const Tensor& x, const Tensor& lo, const Tensor& hi);

/// Adds the elements' positions, and walks in their order, whatever the order in memory.
MapOperands operands_in_row_major_order(const Tensor& out, const Tensor& x);

/// The input and its positions, with no output.
MapOperands scan_operands(const Tensor& x);

}  // namespace nan8
