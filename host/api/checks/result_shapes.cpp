#include "host/api/checks/result_shapes.hpp"

#include <algorithm>
#include <limits>

#include "host/api/checks/refusal.hpp"

namespace nan8 {
namespace {

constexpr int64_t unknown = NAN8_UNKNOWN_EXTENT;

/// Broadcasting lines shapes up at their ends, and takes a missing axis for one of extent 1.
int64_t extent_from_end(const TensorType& tensor, int axis) {
  return -axis <= tensor.rank() ? tensor.shape[tensor.rank() + axis] : 1;
}

/// The input's shape with its last extent divided and multiplied.
ResultShape with_last_axis_scaled(const TensorType& input, int64_t divisor, int64_t multiplier) {
  if (input.rank() == 0)
    refuse(NAN8_BAD_VALUE, input.name, " has no axes, but fp4 codes are packed along the last");
  ResultShape result = same_shape(input);
  --result.rank;
  result.push_from(input, 0, result.rank, divisor, 0, multiplier);
  return result;
}

ResultShape scales_shape_32x8(const TensorType& x, const nan8_block* block) {
  if (block == nullptr || block->rows != 1 || block->columns != 32)
    refuse(NAN8_BAD_VALUE, "the 32x8 layout of scales needs a block of (1, 32)");
  const int rank = x.rank();
  if (rank < 2) {
    refuse(NAN8_BAD_VALUE, x.name, " has shape ", x.shape,
           ", but the 32x8 layout of scales is for matrices");
  }
  ResultShape result;
  for (int i = 0; i < rank - 2; ++i) result.push_from(x, 0, i);
  result.push_from(x, 0, rank - 2, 32, 0, 32);
  result.push_from(x, 0, rank - 1, 8 * block->columns / x.format.codes_per_element(), 0, 8);
  return result;
}

}  // namespace

void ResultShape::push_constant(int64_t extent) {
  extents[rank] = extent;
  origins[rank++] = {.inputs = 0, .axis = -1, .divisor = 1, .addend = extent, .multiplier = 1};
}

void ResultShape::push_from(const TensorType& input, int number, int axis, int64_t divisor,
                            int64_t addend, int64_t multiplier) {
  const int64_t n = input.shape[axis];
  const int64_t parts = divisor == 1 || n <= 0 ? n : ((n - 1) / divisor) + 1;
  extents[rank] = n == unknown ? unknown : parts * multiplier + addend;
  origins[rank++] = {1U << number, axis - input.rank(), divisor, addend, multiplier};
}

ResultShape same_shape(const TensorType& input, int number) {
  ResultShape result;
  for (int i = 0; i < input.rank(); ++i) result.push_from(input, number, i);
  return result;
}

ResultShape broadcast_shape(std::span<const TensorType* const> inputs) {
  int rank = 0;
  for (const TensorType* input : inputs)
    rank = std::max(rank, input != nullptr ? input->rank() : 0);

  ResultShape result;
  for (int axis = -rank; axis < 0; ++axis) {
    uint32_t sources = 0;
    const TensorType* known = nullptr;
    for (size_t k = 0; k < inputs.size(); ++k) {
      const int64_t extent = inputs[k] != nullptr ? extent_from_end(*inputs[k], axis) : 1;
      if (extent != 1) sources |= 1U << k;
      if (extent == 1 || extent == unknown) continue;
      if (known != nullptr && extent != extent_from_end(*known, axis)) {
        refuse(NAN8_BAD_VALUE, known->name, " has shape ", known->shape, " and ", inputs[k]->name,
               " has shape ", inputs[k]->shape, ", which don't broadcast");
      }
      known = inputs[k];
    }
    if (sources == 0) {
      result.push_constant(1);
    } else {
      result.extents[result.rank] = known != nullptr ? extent_from_end(*known, axis) : unknown;
      result.origins[result.rank++] = {
          .inputs = sources, .axis = axis, .divisor = 1, .addend = 0, .multiplier = 1};
    }
  }
  return result;
}

void check_broadcast(const TensorType& out, const TensorType& input) {
  bool fits = input.rank() <= out.rank();
  for (int axis = -input.rank(); fits && axis < 0; ++axis) {
    const int64_t extent = extent_from_end(input, axis);
    fits = extent == 1 || extent == extent_from_end(out, axis);
  }
  if (!fits) {
    refuse(NAN8_BAD_VALUE, input.name, " has shape ", input.shape, ", which doesn't broadcast to ",
           out.name, "'s shape ", out.shape);
  }
}

ResultShape scan_shape() {
  ResultShape result;
  result.push_constant(3);
  return result;
}

ResultShape codes_shape(const TensorType& x, const nan8_block* block, const rules::Format& format) {
  if (format.codes_per_element() == 1) return same_shape(x);
  const ResultShape result = with_last_axis_scaled(x, 2, 1);
  const int64_t columns = x.shape.back();
  if (columns != unknown && columns % 2 != 0) {
    refuse(NAN8_BAD_VALUE, x.name, " has shape ", x.shape, ", but ", format.name,
           " packs two codes in a byte, so the last axis must be even");
  }
  if (block != nullptr && block->columns % 2 == 1 && block->columns < columns) {
    refuse(NAN8_BAD_VALUE, "block is (", block->rows, ", ", block->columns, "), but ", format.name,
           " packs two codes in a byte, so its width must be even");
  }
  return result;
}

ResultShape values_shape(const TensorType& q) {
  return q.format.codes_per_element() == 1 ? same_shape(q) : with_last_axis_scaled(q, 1, 2);
}

void check_result_shape(const TensorType& output, const TensorType& input,
                        const ResultShape& shape) {
  if (std::ranges::equal(output.shape, shape.shape())) return;
  if (std::ranges::equal(input.shape, shape.shape())) check_same_shape(output, input);
  refuse(NAN8_BAD_VALUE, output.name, " has shape ", output.shape, ", but ", input.name, " has ",
         input.shape, ", which with two codes in a byte needs ", shape.shape());
}

ResultShape scales_shape(const TensorType& x, const nan8_block* block, ScaleLayout layout) {
  if (layout == ScaleLayout::tiles_32x8) return scales_shape_32x8(x, block);
  ResultShape result;
  if (block == nullptr) return result;
  const auto is_extent = [](int64_t extent) { return extent > 0 || extent == -1; };
  if (!is_extent(block->rows) || !is_extent(block->columns)) {
    refuse(NAN8_BAD_VALUE, "block is (", block->rows, ", ", block->columns,
           "), but each part is above 0, or -1 for the whole axis");
  }
  const int rank = x.rank();
  if (rank == 0) refuse(NAN8_BAD_VALUE, x.name, " has no axes, so it can't have a block");
  for (int i = 0; i < rank; ++i) {
    const int64_t extent = i == rank - 1 ? block->columns : i == rank - 2 ? block->rows : 1;
    if (extent == -1) {
      result.push_constant(1);
    } else if (i == rank - 1 && x.format.codes_per_element() == 2 && x.shape[i] > 0) {
      result.push_constant((2 * x.shape[i] - 1) / extent + 1);  // of no result, so with no origin
    } else {
      result.push_from(x, 0, i, extent);
    }
  }
  return result;
}

ReducedAxes::ReducedAxes(const TensorType& x, std::optional<std::span<const int64_t>> axes) {
  if (!axes) mask_ = (1U << x.rank()) - 1;
  const int rank = std::max(x.rank(), 1);  // a lone element passes for a row of one
  const Shape list{axes.value_or(std::span<const int64_t>())};
  for (const int64_t given : list) {
    if (given < -rank || given >= rank) {
      refuse(NAN8_BAD_VALUE, "axis is ", given, ", but ", x.name, " has shape ", x.shape);
    }
    const auto axis = int(given < 0 ? given + rank : given);
    if (contains(axis)) refuse(NAN8_BAD_VALUE, "axis ", axis, " is repeated in ", list);
    mask_ |= 1U << axis;
  }
  for (int i = 0; i < x.rank(); ++i) {
    if (contains(i) && x.shape[i] != unknown) length_ *= x.shape[i];
  }
  if (length_ == 0) {
    refuse(NAN8_BAD_VALUE, x.name, " has shape ", x.shape, ": there is nothing to reduce");
  }
}

std::span<const int64_t> read_axis_list(const int64_t* axes, int64_t count) {
  if (count < 0 || count > max_rank) {
    refuse(NAN8_BAD_VALUE, "there are ", count, " axes, outside 0 to ", max_rank);
  }
  if (count > 0 && axes == nullptr) refuse(NAN8_BAD_VALUE, "axes is NULL");
  return {axes, size_t(count)};
}

ResultShape reduced_shape(const TensorType& x, const ReducedAxes& axes, bool keep_axes) {
  ResultShape result;
  for (int i = 0; i < x.rank(); ++i) {
    if (!axes.contains(i)) {
      result.push_from(x, 0, i);
    } else if (keep_axes) {
      result.push_constant(1);
    }
  }
  return result;
}

ResultShape segmented_shape(const TensorType& x, const TensorType& offsets) {
  if (offsets.dtype != DType::int32 && offsets.dtype != DType::int64) {
    refuse(NAN8_BAD_TYPE, "offsets is ", offsets.format.name, ", but should be int32 or int64");
  }
  if (offsets.rank() != 1 || offsets.size == 0) {
    refuse(NAN8_BAD_VALUE, "offsets has shape ", offsets.shape, ", but should have [segments + 1]");
  }
  if (x.rank() == 0) refuse(NAN8_BAD_VALUE, "x has shape [], and so no axis to segment");
  ResultShape result;
  result.push_from(offsets, 1, 0, 1, -1);
  for (int i = 1; i < x.rank(); ++i) result.push_from(x, 0, i);
  return result;
}

void check_index_range(const char* name, DType type, int64_t length) {
  if (type == DType::int32 && length - 1 > std::numeric_limits<int32_t>::max()) {
    refuse(NAN8_BAD_VALUE, name, " is int32, which can't count ", length, " elements");
  }
}

}  // namespace nan8
