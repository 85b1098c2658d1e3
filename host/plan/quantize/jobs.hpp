/// Checked quantization calls, as plain data.
#pragma once

#include <utility>

#include "host/plan/elementwise/jobs.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

/// The memory of a call that has a scale for each block. Blocks tile axes 0 and 1, along which the
/// scales' strides count blocks. Axis 0 is the faster of the two in the operand that isn't fp8.
struct ScaledOperands {
  enum Operand : uint8_t { out, in, scales };

  std::array<void*, max_operands> data;
  Axes axes;
  std::array<int64_t, 2> block;  ///< at most the axis's extent
  int scale_bytes;

  void swap_tiled_axes() {
    std::swap(axes.axis[0], axes.axis[1]);
    std::swap(block[0], block[1]);
  }
};

struct QuantizeJob {
  DType to;
  DType from;
  Overflow overflow;
  bool divide;
  bool is_static;
  rules::ChooseScale choose_scale;
  ScaledOperands operands;
  ClampJob reset_scales;  ///< sets each to the smallest, unless they are static
};

struct DequantizeJob {
  DType to;
  DType from;
  ScaledOperands operands;
};

struct ToFnuzJob {
  rules::ToFnuz rule;
  MapOperands operands;
};

struct DoubleScalesJob {
  int scale_bytes;
  MapOperands operands;
};

/// Calls `f` with a value of the type that scales of this size are stored as.
template <class F>
constexpr auto with_stored_scale(int bytes, F&& f) {
  return bytes == 1 ? f(uint8_t{}) : f(uint32_t{});
}

}  // namespace nan8
