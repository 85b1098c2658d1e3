/// Checked quantization calls, as plain data.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "host/plan/elementwise/jobs.hpp"
#include "host/plan/noise_source.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8 {

/// The memory of a call that has a scale for each block. Blocks lie along axes 0 and 1, where the
/// scales' strides count blocks rather than elements. Axis 0 is usually the faster of the two in
/// the operand that isn't codes, and code that takes this struct calls a line along it a row.
struct ScaledOperands {
  /// `position` has no memory. Its offsets are the elements' row-major positions if the call rounds
  /// stochastically, and else 0.
  enum Operand : uint8_t { out, in, scales, position };

  std::array<void*, max_operands> data;
  Axes axes;
  std::array<int64_t, 2> block;  ///< at most the axis's extent
  DType scale_type;

  /// Where `data[scales]` is null, the one scale is a number, and these are its float32 bits.
  uint32_t lone_scale = 0;

  /// Whether the codes are fp4. Axis 0 is then the one along which they are packed. Extents count
  /// codes, and so do the codes' strides: if an element of an even column has the offset n, it is
  /// in the low half of byte n / 2, and the next column's is in the high half.
  bool has_nibbles = false;

  /// In the 32x8 layout, axes 0 and 1 are the tensor's last two. The scales' strides along them are
  /// those of a plain, padded matrix, and rules::offset_32x8 says where each scale really is.
  ScaleLayout scale_layout = ScaleLayout::plain;
  int64_t padded_rows = 0;

  constexpr int scale_bytes() const { return rules::format_of(scale_type).bytes(); }

  constexpr int64_t padded_columns() const { return axes.axis[1].stride[scales]; }

  /// Whether the array of scales has bytes that belong to no block. Quantizing zeroes them.
  constexpr bool has_padding() const {
    return scale_layout == ScaleLayout::tiles_32x8 &&
           (padded_rows != axes.axis[1].extent ||
            padded_columns() != divide_up(axes.axis[0].extent, block[0]));
  }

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
  DType to;  ///< the codes' format
  DType from;
  Overflow overflow;
  bool divide;
  bool is_static;
  bool dequantizes;  ///< whether the output is the codes' values times their scales, as `from`
  std::optional<NoiseSource> noise;  ///< for stochastic rounding
  rules::ChooseScale choose_scale;

  /// These two are float32 bits in the back end's memory, or null. The first takes the place of
  /// `choose_scale.amax_limit`. The second is raised to the largest finite magnitude.
  const uint32_t* amax_limit;
  int32_t* amax_out;

  ScaledOperands operands;

  /// Gives each the scale of a block of zeros, unless they are given. In the 32x8 layout it zeroes
  /// the whole array.
  FillJob reset_scales;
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
  if (type == DType::float8_e4m3fn) return f(float8_e4m3fn{});
  return type == DType::bfloat16 ? f(bfloat16{}) : f(float16{});
}

/// The same for code that needs only the scales' width: `f` gets an unsigned integer.
template <class F>
constexpr auto with_scale_bits(int bytes, F&& f) {
  if (bytes == 4) return f(uint32_t{});
  return bytes == 1 ? f(uint8_t{}) : f(uint16_t{});
}

}  // namespace nan8
