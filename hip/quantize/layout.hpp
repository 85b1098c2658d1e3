/// Where each lane's packs are.
///
/// A cell is the rectangle that one group of lanes takes. It is a whole block if that fits, and
/// else a piece of one. A workgroup's tile is a rectangle of cells. Each lane has a few packs,
/// which lie in a line, either across the cell or down it.
///
/// Take bfloat16 in blocks of 128 by 128. A pack is 8 elements, so a group is 16 lanes across and
/// 32 down. Lane (x, y) has columns 8x to 8x + 7 of rows y, y + 32, y + 64 and y + 96. The group
/// fills its workgroup, so the tile is that one cell.
#pragma once

#include <bit>
#include <utility>

#include "hip/quantize/tuning.hpp"
#include "hip/runtime/memory.hpp"
#include "host/plan/divisor.hpp"
#include "host/plan/quantize/jobs.hpp"
#include "host/plan/tile_grid.hpp"

namespace nan8::gpu_backend::quantization {

/// A byte of two fp4 codes. Extents, places and the sizes of packs still count single codes.
using Fp4 = float4_e2m1fn_x2;

template <class T>
inline constexpr int codes_in = std::is_same_v<std::remove_const_t<T>, Fp4> ? 2 : 1;

template <class T, int N>
using PackOf = Pack<T, N / codes_in<T>>;

/// The elements in a pack, by the types of the input and the output. The wider operand has 16
/// bytes of them, except that float32 is read 32 at a time, to halve the work per element, and
/// that fp4 codes always fill a word.
template <class In, class Out>
inline constexpr int pack_of = sizeof(In) == 4 || codes_in<In> == 2 || codes_in<Out> == 2
                                   ? 8
                                   : min_of(pack_size<In>, pack_size<Out>);

inline constexpr int most_packs = 1 << tuning::most_packs_bits;

/// A copy of a kernel's argument that is in scalar registers from here on. Left alone, LLVM loads
/// each word where it is first used, and waits for it there. It also keeps the outcome of testing a
/// flag as a mask of lanes, which costs more than testing a fresh copy again.
template <class T>
__device__ inline T scalar_copy(const T& argument) {
#ifdef __AMDGPU__
  auto words = std::bit_cast<std::array<uint32_t, sizeof(T) / 4>>(argument);
#pragma unroll
  for (uint32_t& word : words) {
    // This is no instruction, unless LLVM has put the word in a vector register. It would then
    // fail to compile the constraint.
    word = __builtin_amdgcn_readfirstlane(word);
    asm volatile("" : "+s"(word));
  }
  return std::bit_cast<T>(words);
#else
  return argument;
#endif
}

/// Which of a lane's elements share a scale. scales.hpp has a class for each.
enum class Sharing : uint8_t { all, each_pack, each_column };

/// Some bits of a lane's number in its workgroup.
struct Field {
  int32_t shift;
  int32_t mask;

  __device__ int of_lane() const { return int(threadIdx.x >> shift) & mask; }
};

/// The rows or the columns of a cell. It is empty, with `start >= end`, beyond the matrix.
struct Span {
  int start;
  int end;
  uint32_t block;  ///< the number of its block along this axis
};

/// How one axis of a launch is cut into cells, and how the lanes lie along it.
struct AxisLayout {
  int32_t extent;
  int32_t cell;         ///< the extent of one that isn't at an edge
  int32_t pack_stride;  ///< from one of a lane's packs to the next, or 0 along the other axis
  Field lane;           ///< a lane's place in its group
  Field group;          ///< a group's place in its tile
  int32_t group_bits;
  uint32_t block_mask;  ///< all ones if each cell is a block, and 0 if the axis is a single block

  /// Above 1 only if there are several blocks of several cells each. A tile is then one cell long.
  Divisor cells_in_block;
  int32_t block;

  __device__ Span span(uint32_t tile, int group_in_tile) const {
    const uint32_t number = tile << group_bits | uint32_t(group_in_tile);
    const int start = int(number) * cell;
    Span span{start, min_of(start + cell, extent), number & block_mask};
    if (cells_in_block.value() > 1) [[unlikely]] {
      const auto [blocks, cells] = cells_in_block.divide(tile);
      span.start = int(blocks) * block + int(cells) * cell;
      span.end = min_of(min_of(span.start + cell, int(blocks + 1) * block), extent);
      span.block = blocks;
    }
    return span;
  }

  __device__ Span span_of_tile(uint32_t tile) const {
    const Span first = span(tile, 0);
    return {first.start, span(tile, group.mask).end, first.block};
  }
};

struct TileLayout {
  AxisLayout across;
  AxisLayout down;
  int32_t pack_stride;  ///< that of the axis along which the packs lie
  int32_t lanes_in_group;
  int32_t lanes;
  /// A cell narrower than this is accessed an element at a time. It is a pack's size, or INT32_MAX
  /// if strides or alignment forbid wide accesses.
  int32_t narrowest_wide_cell;
};

/// One operand of a launch. Its strides count `T`s, so for fp4 the second is from pair to pair.
template <class T>
struct Matrix {
  T* data;
  int64_t row_stride;
  int64_t column_stride;
  int32_t
      skew;  ///< 1 if column 0 is the upper nibble of its byte, as odd blocks of fp4 may have it

  /// `offset` is in the job's units, which are nibbles for fp4.
  constexpr void move_by(int64_t offset) { data += offset / codes_in<T>; }

  constexpr T* at(int row, int column) const {
    if constexpr (codes_in<T> == 2) column = (column + skew) >> 1;
    return data + row * row_stride + column * column_stride;
  }

  /// The same in fewer instructions, for an operand that passes has_wide_rows.
  constexpr T* in_wide_row(int row, int column) const {
    return data + (int64_t{row} * int32_t(row_stride) + uint32_t(column) / codes_in<T>);
  }
};

/// Operand `k`, from the corner of `part` on.
template <class T>
Matrix<T> matrix_of(const ScaledOperands& operands, int k, const Tile& part = {}) {
  const Axis* axes = operands.axes.axis;
  Matrix<T> matrix{static_cast<T*>(operands.data[k]), axes[1].stride[k] / codes_in<T>,
                   axes[0].stride[k], int32_t(part.first_column % codes_in<T>)};
  matrix.move_by(part.origin[k] - matrix.skew * matrix.column_stride);
  return matrix;
}

/// Whether each pack of operand `k` can be a wide access, and its row stride fits 32 bits.
template <class T>
bool has_wide_rows(const ScaledOperands& operands, int k, int pack) {
  const Axes& axes = operands.axes;
  uint64_t starts = axes.axis[0].extent | (operands.block[0] > 1 ? operands.block[0] : 0);
  for (int i = 1; i < axes.rank; ++i) starts |= axes.axis[i].stride[k];
  return axes.axis[0].stride[k] == 1 && std::in_range<int32_t>(axes.axis[1].stride[k]) &&
         starts % codes_in<T> == 0 &&
         allows_wide_access(
             reinterpret_cast<uintptr_t>(operands.data[k]) | starts * sizeof(T) / codes_in<T>,
             pack * int{sizeof(T)} / codes_in<T>);
}

/// Where a pack starts.
struct Place {
  int row;
  int column;
};

/// This lane's packs of `N` elements.
///
/// A pack that would reach past the end of its cell moves back to end there, and overlaps its
/// neighbour. Both then write the same codes, so odd widths need no code of their own. Only a cell
/// that is narrower than a pack has a short one.
template <int N>
class LanePacks {
 public:
  const TileLayout layout;
  const Span columns;
  const Span rows;

  __device__ LanePacks(const TileLayout& layout, uint32_t tile_across, uint32_t tile_down)
      : layout(layout),
        columns(layout.across.span(tile_across, layout.across.group.of_lane())),
        rows(layout.down.span(tile_down, layout.down.group.of_lane())),
        first_{rows.start + layout.down.lane.of_lane(),
               columns.start + (int(threadIdx.x) & layout.across.lane.mask) * N} {
    const int across = columns.end - first_.column;
    const int down = rows.end - first_.row;
    room_ = min_of(across, down) <= 0 ? 0 : layout.down.pack_stride != 0 ? down : across;
    wide_room_ = columns.end - columns.start >= layout.narrowest_wide_cell ? room_ : 0;
  }

  __device__ bool has_any() const { return room_ > 0; }

  /// Whether the lane has packs that can't be wide accesses. Then none of them is.
  __device__ bool are_narrow() const { return room_ != wide_room_; }

  /// The elements in each pack.
  __device__ int size() const { return min_of(columns.end - columns.start, N); }

  /// Calls `f(i, place)` for each pack unless they are narrow. `i` is known at compile time.
  template <class F>
  __device__ void for_each_wide(F f) const {
#pragma unroll
    for (int i = 0; i < most_packs; ++i) {
      if (i * layout.pack_stride >= wide_room_) return;
      f(i, place(i, N));
    }
  }

  /// The same for packs of either kind, in a loop that keeps rare code short.
  template <class F>
  __device__ void for_each(F f) const {
#pragma unroll 1
    for (int i = 0; i * layout.pack_stride < room_; ++i) f(i, place(i, size()));
  }

 private:
  __device__ Place place(int i, int size) const {
    return {first_.row + i * layout.down.pack_stride,
            min_of(first_.column + i * layout.across.pack_stride, columns.end - size)};
  }

  Place first_;
  int room_;  ///< from the first pack to the cell's end, along the line of packs
  int wide_room_;
};

}  // namespace nan8::gpu_backend::quantization
