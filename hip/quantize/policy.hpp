/// Chooses, on the host, how lanes lie over blocks. One kernel serves small and large calls and any
/// block, because all of that is data in a Policy.
#pragma once

#include <algorithm>

#include "hip/quantize/layout.hpp"
#include "host/plan/quantize/passes.hpp"

namespace nan8::gpu_backend::quantization {

/// Extents are powers of two, held as logarithms. For bfloat16 rows of 7168 with a scale each, a
/// small call gets groups of 1024 lanes with a pack each, and a large one 256 lanes with up to
/// four.
class Policy {
 public:
  /// `pack` is the elements in one. With `transposes`, the codes pass through shared memory.
  Policy(const ScaledOperands& operands, int pack, Pass pass, bool transposes)
      : extent_{operands.axes.axis[0].extent, operands.axes.axis[1].extent},
        block_(operands.block),
        pack_bits_(bits_for(pack)) {
    const bool is_small = pass.applies && operands.axes.size() <= tuning::small_quantization;
    choose_sharing(pass.applies && !is_small && !transposes);
    const bool takes_few = is_small && !transposes && sharing_ != Sharing::each_column;
    packs_bits_ = takes_few ? 0 : tuning::most_packs_bits;
    choose_cell(pass, transposes);
    if (transposes) {
      for (const int axis : {across, down})
        group_bits_[axis] = tuning::transposed_side_bits - cell_bits(axis);
      group_bits_[down] = std::min(group_bits_[down], most_groups_bits() - group_bits_[across]);
    } else if (pass.applies) {
      choose_groups(runs_down(operands));
    } else if (sharing_ == Sharing::each_column) {
      group_bits_[across] = tuning::workgroup_size_log2 - lane_bits_[down];
    } else {
      lane_bits_[across] =
          std::max(lane_bits_[across], bits_for(tuning::smallest_workgroup) - lane_bits_[down]);
    }
  }

  static constexpr int across = 0;
  static constexpr int down = 1;

  Sharing sharing() const { return sharing_; }

  /// Whether each cell is a whole block, as measuring and applying in one pass requires.
  bool holds_blocks() const { return block_[across] <= cell(across) && block_[down] <= cell(down); }

  /// The most rows or columns that a tile has.
  int64_t tile(int axis) const { return cell(axis) << group_bits_[axis]; }

  int64_t tiles_for(int axis, int64_t extent) const {
    return divide_up(cells_for(axis, extent), int64_t{1} << group_bits_[axis]);
  }

  /// How much of an axis one launch covers with up to `tiles`: whole blocks, or a piece of one.
  int64_t reach(int axis, int64_t tiles) const {
    const int64_t cells =
        std::min(tiles << group_bits_[axis], tuning::extent_of_launch / cell(axis));
    const int64_t blocks = cells / divide_up(block_[axis], cell(axis));
    return std::min(extent_[axis], blocks > 0 ? blocks * block_[axis] : cells * cell(axis));
  }

  /// The layout of a launch over a matrix of this size.
  TileLayout layout(int64_t columns, int64_t rows, bool has_wide_rows) const {
    const int group_bits = lane_bits_[across] + lane_bits_[down];
    TileLayout layout{.across = along(across, columns),
                      .down = along(down, rows),
                      .pack_stride = pack_stride(),
                      .lanes_in_group = 1 << group_bits,
                      .lanes = 1 << (group_bits + group_bits_[across] + group_bits_[down]),
                      .narrowest_wide_cell = has_wide_rows ? 1 << pack_bits_ : INT32_MAX};
    // The lanes of a group are neighbours, so that they can reduce their keys. Groups that meet
    // in shared memory instead leave that place to the lanes that read neighbouring packs.
    std::array fields{&layout.across.lane, &layout.down.lane, &layout.across.group,
                      &layout.down.group};
    if (sharing_ == Sharing::each_column) std::swap(fields[1], fields[2]);
    for (int i = 1; i < 4; ++i)
      fields[i]->shift = fields[i - 1]->shift + std::popcount(uint32_t(fields[i - 1]->mask));
    return layout;
  }

 private:
  /// Where a lane has several scales, its blocks are laid out as if they were one larger block.
  void choose_sharing(bool wants_long_accesses) {
    constexpr int quad_bits = 2;
    constexpr int narrow_wave_bits = 5;
    const int width_bits = bits_to_cover(across);
    if (block_[across] == 1) {
      sharing_ = Sharing::each_column;
      block_[across] = 1 << pack_bits_;
    } else if (wants_long_accesses && block_[down] == 1 && extent_[down] >= 1 << quad_bits &&
               quad_bits <= width_bits && width_bits <= narrow_wave_bits) {
      sharing_ = Sharing::each_pack;
      block_[down] = 1 << quad_bits;
    }
    pack_axis_ = block_[down] > 1 ? down : across;
    if (sharing_ == Sharing::each_column) pack_axis_ = down;
  }

  void choose_cell(Pass pass, bool transposes) {
    const bool has_columns = sharing_ == Sharing::each_column;
    const bool tries_to_hold = pass.measures && pass.applies && !transposes;
    const int most_lanes_bits =
        tries_to_hold
            ? bits_for(tuning::largest_workgroup) - (has_columns ? tuning::narrowest_tile_bits : 0)
            : tuning::workgroup_size_log2 - (has_columns ? tuning::narrow_tile_bits : 0);
    lane_bits_ = {bits_to_cover(across), bits_to_cover(down)};
    if (tries_to_hold) {
      packs_bits_ = std::clamp(lane_bits_[across] + lane_bits_[down] - most_lanes_bits, packs_bits_,
                               tuning::most_packs_bits);
    }
    lane_bits_[pack_axis_] = std::max(lane_bits_[pack_axis_] - packs_bits_, 0);

    // What is still too large is cut.
    if (transposes) {
      for (const int axis : {across, down})
        lane_bits_[axis] -= std::max(cell_bits(axis) - tuning::transposed_side_bits, 0);
    } else {
      lane_bits_[across] = std::min(
          lane_bits_[across], std::max(most_lanes_bits - lane_bits_[down], tuning::wide_tile_bits));
      lane_bits_[down] = std::min(lane_bits_[down], most_lanes_bits - lane_bits_[across]);
    }
  }

  /// Whether an operand has long, contiguous columns, as a transposed input has when fp4 codes fix
  /// the rows' direction. Its accesses are narrow, but a tall tile still uses whole cache lines.
  static bool runs_down(const ScaledOperands& operands) {
    const Axis* axes = operands.axes.axis;
    const auto runs = [&](int k) { return axes[1].stride[k] == 1 && axes[0].stride[k] > 1; };
    return axes[1].extent >= tuning::cache_line &&
           (runs(ScaledOperands::in) || runs(ScaledOperands::out));
  }

  /// Fills the workgroup with groups, in the shape that takes the fewest tiles, or else the widest.
  /// With `prefers_tall` it is the tallest that is allowed.
  void choose_groups(bool prefers_tall) {
    const int least = sharing_ == Sharing::each_column ? tuning::narrowest_tile_bits : 0;
    const int bits = std::clamp(tuning::workgroup_size_log2 - lane_bits_[across] - lane_bits_[down],
                                least, most_groups_bits());
    const int narrowest = std::min({tuning::narrow_tile_bits - lane_bits_[across], bits,
                                    bits_for(cells_for(across, extent_[across]))});
    const int64_t cells[] = {cells_for(across, extent_[across]), cells_for(down, extent_[down])};
    int64_t fewest = INT64_MAX;
    for (int x = std::max(narrowest, 0); x <= bits; ++x) {
      const int64_t tiles =
          (((cells[across] - 1) >> x) + 1) * (((cells[down] - 1) >> (bits - x)) + 1);
      if (tiles > fewest || (x < bits && cuts_blocks(down))) continue;
      fewest = tiles;
      group_bits_ = {x, bits - x};
      if (prefers_tall) break;
    }
  }

  int most_groups_bits() const {
    return sharing_ == Sharing::each_column ? tuning::column_table_bits - pack_bits_
                                            : bits_for(tuning::largest_workgroup);
  }

  /// A pack's extent along the axis.
  int unit_bits(int axis) const { return axis == across ? pack_bits_ : 0; }

  /// The packs that it takes to cover a block.
  int bits_to_cover(int axis) const {
    return std::max(bits_for(block_[axis]) - unit_bits(axis), 0);
  }

  int cell_bits(int axis) const {
    return unit_bits(axis) + lane_bits_[axis] + (axis == pack_axis_ ? packs_bits_ : 0);
  }

  int64_t cell(int axis) const { return int64_t{1} << cell_bits(axis); }

  int pack_stride() const { return 1 << (unit_bits(pack_axis_) + lane_bits_[pack_axis_]); }

  int64_t cells_for(int axis, int64_t extent) const {
    return extent / block_[axis] * divide_up(block_[axis], cell(axis)) +
           divide_up(extent % block_[axis], cell(axis));
  }

  /// Whether the axis has several blocks, each with several cells.
  bool cuts_blocks(int axis) const {
    return cell(axis) < block_[axis] && block_[axis] < extent_[axis];
  }

  AxisLayout along(int axis, int64_t extent) const {
    const int64_t block = std::min(block_[axis], extent);
    return {.extent = int32_t(extent),
            .cell = int32_t(std::min(block, cell(axis))),
            .pack_stride = axis == pack_axis_ ? pack_stride() : 0,
            .lane = {0, (1 << lane_bits_[axis]) - 1},
            .group = {0, (1 << group_bits_[axis]) - 1},
            .group_bits = group_bits_[axis],
            .block_mask = block < extent ? ~0U : 0,
            .cells_in_block = Divisor(block < extent ? divide_up(block, cell(axis)) : 1),
            .block = int32_t(block)};
  }

  std::array<int64_t, 2> extent_;
  std::array<int64_t, 2> block_;
  Sharing sharing_ = Sharing::all;
  int pack_axis_ = across;           ///< along which a lane's packs lie
  int pack_bits_;                    ///< elements in a pack
  int packs_bits_;                   ///< packs in a lane
  std::array<int, 2> lane_bits_{};   ///< lanes in a group
  std::array<int, 2> group_bits_{};  ///< groups in a tile
};

/// A tile spans axes 0 and 1. Where blocks leave axis 1 free, this puts the best axis there: the
/// one along which the codes are contiguous, or else the longest.
inline ScaledOperands with_best_axis_down(ScaledOperands operands, int codes) {
  Axis* axes = operands.axes.axis;
  const bool has_one_scale = operands.has_one_scale();
  if (operands.scale_layout != ScaleLayout::plain) return operands;
  if (operands.block[1] > 1 && !has_one_scale) return operands;
  const auto merit = [codes](const Axis& axis) {
    return std::pair(axis.stride[codes] == 1, axis.extent);
  };
  std::swap(axes[1], *std::ranges::max_element(axes + 1, axes + operands.axes.rank, {}, merit));
  if (has_one_scale) operands.block[1] = axes[1].extent;
  return operands;
}

/// Whether the codes are contiguous down the columns, and long enough there to be worth staging.
inline bool are_transposed(const ScaledOperands& operands, int codes) {
  const Axis* axes = operands.axes.axis;
  return axes[0].stride[codes] != 1 && axes[1].stride[codes] == 1 &&
         axes[1].extent >= tuning::pack_bytes;
}

}  // namespace nan8::gpu_backend::quantization
