/// What only some quantizations ask for. One flag stands before all of it, so that the others pay
/// for one test.
#pragma once

#include "hip/quantize/amax.hpp"
#include "hip/quantize/rows.hpp"

namespace nan8::gpu_backend::quantization {

/// The zeros beside and below the scales in the 32x8 layout. Decoding one token leaves far more of
/// them than there are lanes, so the grid gets more rows of workgroups, with a lane for each zero.
/// Their tiles lie beyond the matrix, so the rest of the kernel finds nothing to do there.
class ScalePadding {
 public:
  /// How many rows that adds at most.
  static constexpr int64_t most_tiles_down = tuning::most_padding / tuning::smallest_workgroup;

  ScalePadding() = default;

  /// It stays empty if there are too many zeros, and the caller then has to write them.
  explicit ScalePadding(const ScaledOperands& operands) {
    const int64_t rows = operands.axes.axis[1].extent;
    const int64_t columns = divide_up(operands.axes.axis[0].extent, operands.block[0]);
    const int64_t planes = operands.axes.size() / rows / operands.axes.axis[0].extent;
    const int64_t beside = columns < operands.padded_columns() ? 8 * rows : 0;
    const int64_t count = beside + (operands.padded_rows - rows) * operands.padded_columns();
    if (count > tuning::most_padding / planes) return;
    data_ = static_cast<uint8_t*>(operands.data[ScaledOperands::scales]);
    rows_ = rows;
    columns_ = uint32_t(columns);
    padded_columns_ = Divisor(operands.padded_columns());
    beside_ = uint32_t(beside);
    count_ = uint32_t(count);
  }

  bool has_any() const { return count_ != 0; }

  /// Gives the grid of the launch that has this part of a plane. The first part has all the zeros.
  dim3 add_to(dim3 grid, int lanes, const Tile& part) {
    if (!has_any() || part.first_row != 0 || part.first_column != 0) return grid;
    first_tile_down_ = grid.y;
    tiles_across_ = grid.x;
    grid.y += uint32_t(divide_up(count_, int64_t{grid.x} * lanes));
    return grid;
  }

  /// `plane` is in bytes, and `lanes` counts those of a workgroup.
  __device__ void write(int64_t plane, int lanes) const {
    if (blockIdx.y < first_tile_down_) return;
    const uint32_t workgroup = (blockIdx.y - first_tile_down_) * tiles_across_ + blockIdx.x;
    const uint32_t i = workgroup * uint32_t(lanes) + threadIdx.x;
    if (i >= count_) return;
    const auto [rows_below, column_below] = padded_columns_.divide(max_of(i, beside_) - beside_);
    const int64_t row = i < beside_ ? i / 8 : rows_ + rows_below;
    const uint32_t column = i < beside_ ? columns_ + i % 8 : column_below;
    if (column < padded_columns_.value())
      data_[plane + rules::offset_32x8(row, column, padded_columns_.value())] = 0;
  }

 private:
  uint8_t* data_ = nullptr;
  int64_t rows_ = 0;
  uint32_t columns_ = 0;
  Divisor padded_columns_;
  uint32_t beside_ = 0;  ///< the first lanes: eight for each row, of which some are past its end
  uint32_t count_ = 0;
  uint32_t first_tile_down_ = UINT32_MAX;
  uint32_t tiles_across_ = 0;
};

inline bool writes_padding(const QuantizeJob& job) {
  return !job.is_static && job.operands.has_padding();
}

struct Extras {
  const uint32_t* amax_limit = nullptr;
  int32_t* amax_out = nullptr;  ///< signed, so that a negative float is raised too
  ScalePadding padding;

  Extras() = default;

  explicit Extras(const QuantizeJob& job) : amax_limit(job.amax_limit), amax_out(job.amax_out) {
    if (writes_padding(job)) padding = ScalePadding(job.operands);
  }

  bool has_any() const { return amax_limit != nullptr || amax_out != nullptr || padding.has_any(); }

  /// Atomics on one address take turns, so a workgroup looks first, and most have nothing to add.
  /// It looks while its packs are still on their way. The whole workgroup has to call this.
  template <class Reader, int N>
  __device__ void raise_amax(const HeldPacks<Reader, N>& held) const {
    if (amax_out == nullptr) return;
    using T = Held<typename Reader::In>;
    int32_t seen = INT32_MAX;
    if (threadIdx.x == 0) seen = *static_cast<volatile int32_t*>(amax_out);
    GreatestKeys<T, 1> keys(Spoilers{});
    held.for_each([&](int, Pack<T, N> pack) { keys.meet(pack); });
    const uint32_t key = group_reduce(keys.of_all(), held.packs.layout.lanes, GreaterAmax{});
    const auto amax = int32_t(keys.magnitude_of(key, Spoilers{}));
    if (amax > seen) atomicMax(amax_out, amax);
  }

 private:
  /// A type of its own gets shared memory of its own, apart from that in which blocks are measured.
  struct GreaterAmax : Greater {};
};

}  // namespace nan8::gpu_backend::quantization
