/// Lays a block's lanes over a tile of an element-wise call.
#pragma once

#include "hip/elementwise/tuning.hpp"
#include "hip/runtime/memory.hpp"
#include "host/plan/elementwise/jobs.hpp"
#include "host/plan/tile_grid.hpp"

namespace nan8::gpu_backend {

/// The lanes cover a patch, 2^`lane_bits` packs wide. Each has `packs_in_flight` slots, and the
/// patch moves on between slots: to the right if it is one row high, and else down.
template <class Widest>
struct LaneLayout {
  static constexpr int n = pack_size<Widest>;

  int lane_bits;
  Flag moves_down;
  TileGrid tiling;
  std::array<void*, max_operands> data;
  std::array<Flag, max_operands> is_wide{};  ///< whether an operand's packs are single accesses
  std::array<Flag, max_operands> is_near{};  ///< whether 32 bits hold a lane's offset in the patch
  Flag is_broadcast_row;                     ///< of the second input, which then stays in the cache

  LaneLayout(const MapOperands& operands, std::array<int, max_operands> bytes)
      : lane_bits(choose_lane_bits(operands)),
        moves_down(operands.axes.axis[1].extent > 1 &&
                   (operands.transposed || operands.axes.axis[0].extent <= n << lane_bits)),
        tiling(operands.axes, (moves_down ? 1 : packs_in_flight<Widest>)*(n << lane_bits),
               (moves_down ? packs_in_flight<Widest> : 1) * (tuning::workgroup_size >> lane_bits)),
        data(operands.data),
        is_broadcast_row(operands.axes.rank > 1 && tiling.row_stride(2) == 0) {
    for (int k = 0; k < max_operands; ++k) {
      is_wide[k] = has_wide_packs(data[k], operands.axes, k, max_of(bytes[k], 1), n);
      is_near[k] =
          lane_bits == tuning::workgroup_size_log2 || uint64_t(tiling.row_stride(k)) < 1 << 21;
    }
  }

  constexpr bool is_direct(int operand) const { return is_wide[operand] && is_near[operand]; }

 private:
  static int choose_lane_bits(const MapOperands& operands) {
    const int64_t most = operands.transposed ? tuning::transposed_packs : tuning::workgroup_size;
    return bits_for(min_of(divide_up(operands.axes.axis[0].extent, n), most));
  }
};

/// One lane's slots in one tile.
template <class Widest>
class Slots {
  static constexpr int n = pack_size<Widest>;

 public:
  __device__ Slots(const LaneLayout<Widest>& tiles, int64_t tile_index)
      : tiles_(tiles),
        tile_(tiles.tiling[tile_index]),
        row_(int(threadIdx.x >> tiles.lane_bits)),
        column_(int(threadIdx.x & ((1U << tiles.lane_bits) - 1)) * n),
        row_step_(tiles.moves_down ? tuning::workgroup_size >> tiles.lane_bits : 0),
        column_step_(tiles.moves_down ? 0 : n << tiles.lane_bits) {}

  /// How many elements a slot has. It may be negative.
  __device__ int count(int slot) const {
    const bool has_row = row_ < int(tile_.rows) - slot * row_step_;
    return has_row ? min_of(int(tile_.columns) - slot * column_step_ - column_, n) : 0;
  }

  __device__ bool has_ragged_edge() const { return int(tile_.columns) % n != 0; }

  __device__ bool is_whole(int slot) const {
    return row_ < int(tile_.rows) - slot * row_step_ &&
           column_ <= int(tile_.columns) - slot * column_step_ - n;
  }

  __device__ int64_t offset(int operand, int slot) const {
    const int64_t column_stride = tiles_.tiling.column_stride(operand);
    return patch_offset(operand, slot, column_stride) + row_ * tiles_.tiling.row_stride(operand) +
           column_ * column_stride;
  }

  template <class T>
  __device__ T* address(int operand, int slot) const {
    return static_cast<T*>(tiles_.data[operand]) + offset(operand, slot);
  }

  /// The same for a near operand whose column stride is `Stride`, at almost no cost: an access
  /// adds one 32-bit vector register to an address that the scalar unit works out.
  template <class T, int Stride = 1>
  __device__ T* near_address(int operand, int slot) const {
    T* patch = static_cast<T*>(tiles_.data[operand]) + patch_offset(operand, slot, Stride);
    const uint32_t element =
        uint32_t(row_) * uint32_t(tiles_.tiling.row_stride(operand)) + column_ * Stride;
    return reinterpret_cast<T*>(reinterpret_cast<char*>(patch) + element * uint32_t{sizeof(T)});
  }

  /// For any stride and any count above 0.
  template <class T>
  __device__ Pack<T, n> load(int operand, int slot) const {
    const T* from = address<T>(operand, slot);
    if (tiles_.is_wide[operand] && is_whole(slot)) return load_wide<n, Access::cached>(from);
    return load_strided<n>(from, tiles_.tiling.column_stride(operand), count(slot));
  }

 private:
  __device__ int64_t patch_offset(int operand, int slot, int64_t column_stride) const {
    return tile_.origin[operand] +
           slot * (row_step_ * tiles_.tiling.row_stride(operand) + column_step_ * column_stride);
  }

  const LaneLayout<Widest>& tiles_;
  Tile tile_;
  int row_;
  int column_;
  int row_step_;
  int column_step_;
};

}  // namespace nan8::gpu_backend
