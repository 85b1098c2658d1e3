/// Checked quantization calls, as plain data.
#pragma once

#include <algorithm>
#include <utility>

#include "host/plan/elementwise/jobs.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

/// The memory of a call that has a scale for each block. Blocks lie along axes 0 and 1, where the
/// scales' strides count blocks rather than elements. Axis 0 is the faster of the two in the
/// operand that isn't fp8, and code that takes this struct calls a line along it a row.
struct ScaledOperands {
  enum Operand : uint8_t { out, in, scales };

  std::array<void*, max_operands> data;
  Axes axes;
  std::array<int64_t, 2> block;  ///< at most the axis's extent
  DType scale_type;

  constexpr int scale_bytes() const { return rules::format_of(scale_type).bytes(); }

  bool has_one_scale() const {
    return std::all_of(axes.axis, axes.axis + axes.rank,
                       [](const Axis& axis) { return axis.stride[scales] == 0; });
  }

  /// Whether scales that a call writes also serve axes beyond the first two. That happens when one
  /// scale serves a tensor whose axes can't be merged.
  bool planes_share_scales() const { return axes.rank > 2 && axes.axis[2].stride[scales] == 0; }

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
  FillJob reset_scales;  ///< gives each the scale of a block of zeros, unless they are given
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
  rules::Format format;
  MapOperands operands;
};

/// Calls `f` with a value of the scales' type. Kernels use it too, so it can't throw.
template <class F>
constexpr auto with_scale_type(DType type, F&& f) {
  if (type == DType::float32) return f(float{});
  if (type == DType::float8_e8m0fnu) return f(float8_e8m0fnu{});
  return type == DType::bfloat16 ? f(bfloat16{}) : f(float16{});
}

/// The same for code that needs only the scales' width: `f` gets an unsigned integer.
template <class F>
constexpr auto with_scale_bits(int bytes, F&& f) {
  if (bytes == 4) return f(uint32_t{});
  return bytes == 1 ? f(uint8_t{}) : f(uint16_t{});
}

}  // namespace nan8
