/// Lays a block's lanes over a tile of an element-wise call.
#pragma once

#include <algorithm>
#include <bit>

#include "hip/memory.hpp"
#include "host/jobs.hpp"
#include "host/tiling.hpp"

namespace nan8::gpu_backend {

/// The lanes cover a patch, 2^`lane_bits` packs wide. Each has `packs_in_flight` slots, and the
/// patch moves on between slots: to the right if it is one row high, and else down.
template <int N>
struct Tiles {
  int lane_bits;
  bool moves_down;
  Tiling tiling;
  std::array<void*, max_operands> data;
  std::array<bool, max_operands> is_wide{};  ///< whether an operand's packs are single accesses
  bool is_broadcast_row;                     ///< of the second input, which then stays in the cache

  Tiles(const MapOperands& operands, std::array<int, max_operands> bytes)
      : lane_bits(choose_lane_bits(operands)),
        moves_down(operands.axes.axis[1].extent > 1 &&
                   (operands.transposed || operands.axes.axis[0].extent <= N << lane_bits)),
        tiling(operands.axes, (moves_down ? 1 : tuning::packs_in_flight) * (N << lane_bits),
               (moves_down ? tuning::packs_in_flight : 1) * (tuning::block_size >> lane_bits)),
        data(operands.data),
        is_broadcast_row(operands.axes.rank > 1 && tiling.row_stride(2) == 0) {
    for (int k = 0; k < max_operands; ++k) {
      auto bits = reinterpret_cast<uintptr_t>(data[k]);
      for (int i = 1; i < operands.axes.rank; ++i)
        bits |= operands.axes.axis[i].stride[k] * bytes[k];
      is_wide[k] =
          tiling.column_stride(k) == 1 && allows_wide_access(bits, N * std::max(bytes[k], 1));
    }
  }

 private:
  static int choose_lane_bits(const MapOperands& operands) {
    const int64_t most = operands.transposed ? tuning::transposed_packs : tuning::block_size;
    const int64_t packs = std::min(divide_up(operands.axes.axis[0].extent, N), most);
    return int(std::bit_width(uint64_t(packs - 1)));
  }
};

/// One lane's slots in one tile.
template <int N>
class Slots {
 public:
  __device__ Slots(const Tiles<N>& tiles, int64_t tile_index)
      : tiles_(tiles),
        tile_(tiles.tiling[tile_index]),
        row_(int(threadIdx.x >> tiles.lane_bits)),
        column_(int(threadIdx.x & ((1U << tiles.lane_bits) - 1)) * N),
        row_step_(tiles.moves_down ? tuning::block_size >> tiles.lane_bits : 0),
        column_step_(tiles.moves_down ? 0 : N << tiles.lane_bits) {}

  /// How many elements a slot has. It may be negative.
  __device__ int count(int slot) const {
    const bool has_row = row_ < int(tile_.rows) - slot * row_step_;
    return has_row ? std::min(int(tile_.columns) - slot * column_step_ - column_, int{N}) : 0;
  }

  __device__ bool has_ragged_edge() const { return int(tile_.columns) % N != 0; }

  __device__ bool is_whole(int slot) const {
    return row_ < int(tile_.rows) - slot * row_step_ &&
           column_ <= int(tile_.columns) - slot * column_step_ - N;
  }

  /// `column_stride` is passed in, so that a constant one costs nothing.
  __device__ int64_t offset(int operand, int slot, int64_t column_stride) const {
    const int64_t row_stride = tiles_.tiling.row_stride(operand);
    const int64_t for_lane =
        int64_t{uint32_t(row_)} * row_stride + uint32_t(column_) * column_stride;
    return for_lane +
           (tile_.origin[operand] + slot * (row_step_ * row_stride + column_step_ * column_stride));
  }

  template <class T>
  __device__ T* wide_address(int operand, int slot) const {
    return static_cast<T*>(tiles_.data[operand]) + offset(operand, slot, 1);
  }

  template <class T>
  __device__ T* address(int operand, int slot) const {
    return static_cast<T*>(tiles_.data[operand]) +
           offset(operand, slot, tiles_.tiling.column_stride(operand));
  }

  /// For any stride and any count above 0.
  template <class T>
  __device__ Pack<T, N> load(int operand, int slot) const {
    const T* from = address<T>(operand, slot);
    if (tiles_.is_wide[operand] && is_whole(slot)) return load_wide<N>(from, Access::cached);
    return load_strided<N>(from, tiles_.tiling.column_stride(operand), count(slot));
  }

 private:
  const Tiles<N>& tiles_;
  Tile tile_;
  int row_;
  int column_;
  int row_step_;
  int column_step_;
};

}  // namespace nan8::gpu_backend
