/// Lays a block's lanes over a tile, and the tile's scales over a table in shared memory.
#pragma once

#include <algorithm>
#include <bit>

#include "hip/quantize/tuning.hpp"
#include "hip/runtime/memory.hpp"
#include "host/plan/quantize/passes.hpp"

namespace nan8::gpu_backend {

/// Every extent is a power of two, held as its logarithm. So that a shift finds an element's scale,
/// a tile has several blocks along an axis only if their extent is a power of two as well.
struct PanelLayout {
  int32_t lane_bits;   ///< lanes side by side; the others are below them
  Flag slots_go_down;  ///< whether a lane's slots lie below each other, or else side by side
  int32_t block_column_bits;
  int32_t block_row_bits;
  int32_t table_bits;  ///< scales side by side
  int32_t columns;
  int32_t rows;
  Flag is_wide[2];  ///< whether the output's, and the input's, packs are single accesses

  PanelLayout(const ScaledOperands& operands, int pack, std::array<int, 2> bytes) {
    const auto [block_columns, block_rows] = operands.block;
    const bool per_column = block_columns == 1;
    const bool joins_across =
        per_column || (block_columns >= pack && std::has_single_bit(uint64_t(block_columns)));
    const bool joins_down = std::has_single_bit(uint64_t(block_rows));
    const int64_t widest = joins_across ? operands.axes.axis[0].extent : block_columns;
    const int64_t tallest = joins_down ? operands.axes.axis[1].extent : block_rows;

    // A tile holds whole blocks if it can. With a scale for each column, they need a cache line.
    const int all_bits = tuning::tile_bits - bits_for(pack);
    const int row_bits = bits_for(divide_up(widest, pack));
    const int least_bits =
        per_column ? std::min(row_bits, bits_for(tuning::cache_line / tuning::pack_bytes))
                   : bits_for(divide_up(block_columns, pack));
    int width_bits = std::max({least_bits, tuning::tile_row_bits, all_bits - bits_for(tallest)});
    if (least_bits + bits_for(block_rows) <= all_bits)
      width_bits = std::min(width_bits, all_bits - bits_for(block_rows));
    width_bits =
        std::min({width_bits, row_bits, per_column ? tuning::workgroup_size_log2 : all_bits});

    const int slot_bits = all_bits - tuning::workgroup_size_log2;
    slots_go_down = per_column || width_bits - slot_bits < tuning::tile_lane_bits;
    lane_bits = slots_go_down ? width_bits : width_bits - slot_bits;
    block_column_bits = std::min(bits_for(block_columns), tuning::tile_bits);
    block_row_bits = std::min(bits_for(block_rows), tuning::tile_bits);
    table_bits = std::max(width_bits + bits_for(pack) - block_column_bits, 0);
    const int height_bits =
        std::min(all_bits - width_bits, tuning::tile_scale_bits - table_bits + block_row_bits);
    columns = int32_t(std::min(widest, int64_t{pack} << width_bits));
    rows = int32_t(std::min(tallest, int64_t{1} << height_bits));
    const bool is_one_block = block_columns == operands.axes.axis[0].extent;
    const int64_t skew_between_tiles = joins_across || is_one_block ? 0 : block_columns;
    for (const int k : {ScaledOperands::out, ScaledOperands::in}) {
      is_wide[k] = has_wide_packs(operands.data[k], operands.axes, k, bytes[k], pack) &&
                   allows_wide_access(skew_between_tiles * bytes[k], pack * bytes[k]);
    }
  }

  constexpr bool is_per_column() const { return block_column_bits == 0; }

  /// With a scale for each column, a lane has registers for only one row of them.
  constexpr bool suits_registers() const {
    return is_wide[0] && is_wide[1] && (!is_per_column() || rows <= 1 << block_row_bits);
  }
};

/// One lane's slots in one tile. They lie in a line, so those inside the tile come first.
template <int N>
class PanelSlots {
 public:
  static constexpr int most = (1 << tuning::tile_bits) / tuning::workgroup_size / N;

  __device__ PanelSlots(const PanelLayout& layout, const Tile& tile)
      : layout_(layout),
        column_(int(threadIdx.x & ((1U << layout.lane_bits) - 1)) * N),
        row_(int(threadIdx.x >> layout.lane_bits)),
        columns_left_(int(tile.columns) - column_),
        rows_left_(int(tile.rows) - row_),
        step_bits_(layout.slots_go_down ? tuning::workgroup_size_log2 - layout.lane_bits
                                        : layout.lane_bits + bits_for(N)) {}

  /// How many slots have at least `elements`.
  __device__ int count_with(int elements) const {
    const int down = rows_left_ - 1;
    const int across = columns_left_ - elements;
    return (down | across) < 0 ? 0 : ((layout_.slots_go_down ? down : across) >> step_bits_) + 1;
  }

  __device__ int size(int slot) const { return min_of(columns_left_ - slot * column_step(), N); }

  /// Where the slots of one operand are.
  template <class T>
  struct Line {
    T* first;
    int64_t step;

    __device__ T* operator[](int slot) const { return first + slot * step; }
  };

  template <class T>
  __device__ Line<T> line(T* origin, int64_t column_stride, int64_t row_stride) const {
    return {origin + row_ * row_stride + column_ * column_stride,
            row_step() * row_stride + column_step() * column_stride};
  }

  /// Where the slots' scales are in the table. The bits of a lane's place and of a slot's are
  /// disjoint, so their entries add up, and the scalar unit does the slot's part.
  struct Entries {
    uint32_t* first;
    int step_bits;
    int block_bits;
    int stride_bits;

    __device__ uint32_t* operator[](int slot) const {
      return first + (slot << step_bits >> block_bits << stride_bits);
    }
    __device__ bool are_shared() const { return (most - 1) << step_bits >> block_bits == 0; }
  };

  __device__ Entries entries(uint32_t* table) const {
    table += (row_ >> layout_.block_row_bits << layout_.table_bits) +
             (column_ >> layout_.block_column_bits);
    return layout_.slots_go_down
               ? Entries{table, step_bits_, layout_.block_row_bits, layout_.table_bits}
               : Entries{table, step_bits_, layout_.block_column_bits, 0};
  }

 private:
  __device__ int column_step() const { return layout_.slots_go_down ? 0 : 1 << step_bits_; }
  __device__ int row_step() const { return layout_.slots_go_down ? 1 << step_bits_ : 0; }

  const PanelLayout& layout_;
  int column_;
  int row_;
  int columns_left_;
  int rows_left_;
  int step_bits_;
};

}  // namespace nan8::gpu_backend
