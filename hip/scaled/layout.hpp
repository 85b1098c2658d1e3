/// Lays a block's lanes over a panel, and the panel's scales over a table in shared memory.
#pragma once

#include <algorithm>
#include <bit>

#include "hip/memory.hpp"
#include "host/panels.hpp"

namespace nan8::gpu_backend {

/// Every extent is a power of two, held as its logarithm. So that a shift finds an element's scale,
/// a panel has several blocks along an axis only if their extent is a power of two as well.
struct PanelLayout {
  int32_t lane_bits;  ///< lanes side by side; the others are below them
  int32_t slot_bits;  ///< a lane's slots side by side; the others are below them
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

    // A panel holds whole blocks if it can. With a scale for each column, they need a cache line.
    const int all_bits = tuning::panel_bits - bits_for(pack);
    const int row_bits = bits_for(divide_up(widest, pack));
    const int least_bits = per_column ? std::min(row_bits, bits_for(tuning::transposed_packs))
                                      : bits_for(divide_up(block_columns, pack));
    int width_bits = std::max({least_bits, tuning::panel_row_bits, all_bits - bits_for(tallest)});
    if (least_bits + bits_for(block_rows) <= all_bits)
      width_bits = std::min(width_bits, all_bits - bits_for(block_rows));
    width_bits = std::min({width_bits, row_bits, per_column ? tuning::block_size_log2 : all_bits});

    // Slots that follow each other in one block can share a trip to the table.
    lane_bits = per_column ? width_bits
                           : std::max(width_bits - (all_bits - tuning::block_size_log2),
                                      std::min(width_bits, tuning::panel_lane_bits));
    slot_bits = width_bits - lane_bits;
    block_column_bits = std::min(bits_for(block_columns), tuning::panel_bits);
    block_row_bits = std::min(bits_for(block_rows), tuning::panel_bits);
    table_bits = std::max(width_bits + bits_for(pack) - block_column_bits, 0);
    const int height_bits =
        std::min(all_bits - width_bits, tuning::panel_scale_bits - table_bits + block_row_bits);
    columns = int32_t(std::min(widest, int64_t{pack} << width_bits));
    rows = int32_t(std::min(tallest, int64_t{1} << height_bits));
    const bool is_one_block = block_columns == operands.axes.axis[0].extent;
    const int64_t skew_between_panels = joins_across || is_one_block ? 0 : block_columns;
    for (const int k : {ScaledOperands::out, ScaledOperands::in}) {
      is_wide[k] = has_wide_packs(operands.data[k], operands.axes, k, bytes[k], pack) &&
                   allows_wide_access(skew_between_panels * bytes[k], pack * bytes[k]);
    }
  }

  constexpr bool is_per_column() const { return block_column_bits == 0; }
};

/// One lane's slots in one panel. A slot's place is the lane's plus the slot's. Their bits are
/// disjoint, so the same goes for its entry in the table, and the scalar unit does the slot's part.
template <int N>
class PanelSlots {
 public:
  static constexpr int count = (1 << tuning::panel_bits) / tuning::block_size / N;

  __device__ PanelSlots(const PanelLayout& layout, const Panels& panels, int64_t index)
      : layout_(layout),
        panels_(panels),
        panel_(panels[index]),
        lane_{int(threadIdx.x & ((1U << layout.lane_bits) - 1)) * N,
              int(threadIdx.x >> layout.lane_bits)} {}

  __device__ const Panel& panel() const { return panel_; }

  /// How many elements a slot has. It may be negative.
  __device__ int size(int slot) const {
    const Place at = place_of(slot);
    return lane_.row < int(panel_.rows) - at.row
               ? min_of(int(panel_.columns) - at.column - lane_.column, N)
               : 0;
  }

  __device__ bool is_whole(int slot) const {
    const Place at = place_of(slot);
    return lane_.row < int(panel_.rows) - at.row &&
           lane_.column <= int(panel_.columns) - at.column - N;
  }

  __device__ bool has_ragged_edge() const { return int(panel_.columns) % N != 0; }

  __device__ int entry(int slot) const { return entry_of(lane_) + entry_of(place_of(slot)); }

  __device__ bool ends_a_block(int slot) const {
    return slot == count - 1 || entry_of(place_of(slot)) != entry_of(place_of(slot + 1));
  }

  template <class T>
  __device__ T* address(void* data, int operand, int slot, int64_t column_stride) const {
    const auto offset = [&](Place at) {
      return at.row * panels_.row_stride(operand) + at.column * column_stride;
    };
    return static_cast<T*>(data) + panel_.origin[operand] + offset(lane_) + offset(place_of(slot));
  }

 private:
  struct Place {
    int column;
    int row;
  };

  __device__ Place place_of(int slot) const {
    return {(slot & ((1 << layout_.slot_bits) - 1)) * N << layout_.lane_bits,
            (slot >> layout_.slot_bits) << (tuning::block_size_log2 - layout_.lane_bits)};
  }

  __device__ int entry_of(Place at) const {
    return (at.row >> layout_.block_row_bits << layout_.table_bits) +
           (at.column >> layout_.block_column_bits);
  }

  const PanelLayout& layout_;
  const Panels& panels_;
  Panel panel_;
  Place lane_;
};

}  // namespace nan8::gpu_backend
