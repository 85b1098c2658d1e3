/// The shape of each operation's results. The calls check their outputs against these, and
/// nan8_describe reports them. Extents may be NAN8_UNKNOWN_EXTENT only in the second case.
#pragma once

#include <optional>
#include <span>

#include "host/api/checks/tensor.hpp"

namespace nan8 {

/// A shape, and for each extent the axis of an input that it comes from.
struct ResultShape {
  int rank = 0;
  int64_t extents[max_rank];
  nan8_extent_origin origins[max_rank];

  Shape shape() const { return {{extents, size_t(rank)}}; }

  void push_constant(int64_t extent);

  /// Adds ceil(n / divisor) * multiplier + addend, where n is the extent of an axis of the call's
  /// input `number`.
  void push_from(const TensorType& input, int number, int axis, int64_t divisor = 1,
                 int64_t addend = 0, int64_t multiplier = 1);
};

/// The shape of the call's input `number`.
ResultShape same_shape(const TensorType& input, int number = 0);

/// What the inputs broadcast to. Absent ones are null.
ResultShape broadcast_shape(std::span<const TensorType* const> inputs);

/// An element-wise call's output may be any shape that all its inputs broadcast to.
void check_broadcast(const TensorType& out, const TensorType& input);

ResultShape scan_shape();

/// The shape of `x`'s codes in `format`, and that of the values of the codes `q`. They differ from
/// the input's for fp4 alone, which packs its last axis.
ResultShape codes_shape(const TensorType& x, const nan8_block* block, const rules::Format& format);
ResultShape values_shape(const TensorType& q);

/// The scales' own shape, with the least padding that the layout allows.
ResultShape scales_shape(const TensorType& x, const nan8_block* block,
                         ScaleLayout layout = ScaleLayout::plain);

/// Refuses an output that lacks the shape which `input` gives it.
void check_result_shape(const TensorType& output, const TensorType& input,
                        const ResultShape& shape);

/// The axes that a reduction runs over.
class ReducedAxes {
 public:
  /// With no list, all of them. Refuses an axis that is out of range, repeated or empty.
  ReducedAxes(const TensorType& x, std::optional<std::span<const int64_t>> axes);

  bool contains(int axis) const { return (mask_ >> axis & 1) != 0; }

  /// How many elements each result is chosen from.
  int64_t length() const { return length_; }

 private:
  uint32_t mask_ = 0;
  int64_t length_ = 1;
};

/// A list of axes as the C functions take it.
std::span<const int64_t> read_axis_list(const int64_t* axes, int64_t count);

ResultShape reduced_shape(const TensorType& x, const ReducedAxes& axes, bool keep_axes);

/// Also checks the type and shape of `offsets`.
ResultShape segmented_shape(const TensorType& x, const TensorType& offsets);

/// Refuses indices of a type that can't number `length` elements.
void check_index_range(const char* name, DType type, int64_t length);

}  // namespace nan8
