#include "host/cpu/quantize/for_each_tile.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "host/cpu/quantize/tile_scales.hpp"
#include "host/cpu/quantize/tuning.hpp"
#include "host/cpu/runtime/float_mode.hpp"
#include "host/cpu/runtime/noise.hpp"
#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/runtime/strided_copy.hpp"

namespace nan8::cpu_backend {
namespace {

using enum ScaledOperands::Operand;
constexpr int64_t vector = TileRows::vector;

/// Lengthens rows that are too short to fill a vector. If each is one block, and they follow each
/// other in memory, they become one row of many blocks. Else the matrix may be turned on its side.
ScaledOperands with_long_rows(ScaledOperands operands) {
  if (operands.scale_layout != ScaleLayout::plain) return operands;
  Axis& row = operands.axes.axis[0];
  Axis& down = operands.axes.axis[1];
  const auto runs_on = [&](int k) { return down.stride[k] == row.extent * row.stride[k]; };
  if (row.extent < vector && operands.block == std::array<int64_t, 2>{row.extent, 1} &&
      runs_on(in) && runs_on(out) && runs_on(position)) {
    row.extent *= std::exchange(down.extent, 1);
    row.stride[scales] = down.stride[scales];
  } else if (row.extent < vector / 4 && row.extent < down.extent && !operands.has_nibbles) {
    operands.swap_tiled_axes();
  }
  return operands;
}

/// A tile holds whole blocks if they fit the second-level cache, so that one pass is enough.
TileGrid choose_tiles(const ScaledOperands& operands) {
  const auto [block_columns, block_rows] = operands.block;
  const Axis& row = operands.axes.axis[0];
  const int64_t height = operands.axes.axis[1].extent;
  if (round_up(row.extent, vector) * height <= tuning::tile_elements)
    return {operands.axes, row.extent, height, operands.block};

  const bool is_transposed = row.stride[out] != 1 || row.stride[in] != 1;
  // Tiles that end on a whole vector need no stage.
  const int64_t unit =
      block_columns < tuning::tile_columns ? std::lcm(block_columns, vector) : block_columns;
  const auto width_for = [&](int64_t elements, int64_t rows) {
    rows = std::min(std::max(rows, is_transposed ? tuning::tile_rows : 1), height);
    return std::min(row.extent, round_up(std::max(elements / rows, tuning::tile_columns), unit));
  };

  int64_t columns = width_for(tuning::tile_elements, block_rows);
  if (block_rows <= tuning::most_tile_elements / round_up(columns, vector)) {
    const int64_t band = block_rows * round_up(columns, vector);
    const int64_t least = is_transposed && band * tuning::tile_rows <= tuning::most_tile_elements
                              ? divide_up(tuning::tile_rows, block_rows)
                              : 1;
    return {operands.axes, columns, block_rows * std::max(tuning::tile_elements / band, least),
            operands.block};
  }
  const int64_t elements = tuning::most_tile_elements / 2;
  columns = width_for(elements, tuning::tile_rows);
  if (unit == block_columns) {
    columns = std::min(unit, elements / (is_transposed ? tuning::tile_rows : 1));
  }
  return {operands.axes, columns,
          std::min(block_rows, std::max<int64_t>(elements / round_up(columns, vector), 1)),
          operands.block};
}

}  // namespace

/// One thread's buffers, and what it does with a tile.
class TileWalk::Worker {
 public:
  /// With null `memory`, it only works out `memory_size`.
  Worker(const TileWalk& walk, char* memory) : walk_(walk), memory_(memory) {
    const Tile largest = walk.tiles_[0];
    const int64_t length = round_up(largest.columns, vector);
    const int64_t across = divide_up(largest.columns, walk.operands_.block[0]);
    const int64_t down = divide_up(largest.rows, walk.operands_.block[1]);
    const auto reserve = [&](int64_t bytes) {
      return std::exchange(size_, size_ + round_up(bytes, vector) + 4 * vector);
    };
    for (const int k : {out, in})
      stage_[k] = reserve(largest.rows * (length + vector) * walk.bytes_[k]);
    stage_[scales] = reserve(across * down * 2);
    scales_ = reserve(across * down * 4);
    scratch_ = reserve(
        down * (across > 1 ? std::max(across * walk.operands_.block[0], length) * 8 : vector));
    codes_ = walk.needs_codes_ ? reserve(largest.rows * length) : 0;
    factors_ = walk.needs_codes_ ? reserve(across * down * 4) : scales_;
    noise_ = walk.philox_ ? reserve(2 * largest.rows * length * 2) : 0;
  }

  int64_t memory_size() const { return size_; }

  void run(Pass pass, const Tile& tile, const Tile& next, bool non_temporal, TileKernel measure,
           TileKernel apply) const {
    const auto [block_columns, block_rows] = walk_.operands_.block;
    const int64_t across = divide_up(tile.columns, block_columns);
    const int64_t padded = round_up(tile.columns, vector);
    const int64_t length = across == 1 && tile.columns > vector ? tile.columns : padded;
    const auto is_staged = [&](int k) {
      return length != tile.columns || walk_.tiles_.column_stride(k) != 1 ||
             starts_mid_byte(k, tile);
    };
    // An odd number of vectors, so that a column of the stage spreads over the cache's sets.
    const auto place = [&](int k) {
      return is_staged(k) ? StridedMatrix{memory_ + stage_[k], padded | vector, 1}
                          : in_memory(k, tile);
    };
    const StridedMatrix to = place(out);
    const StridedMatrix from = place(in);
    const uintptr_t address_bits =
        reinterpret_cast<uintptr_t>(to.data) | (to.row_stride | length) * walk_.bytes_[out];
    const TileRows rows{
        .out = to.data,
        .in = from.data,
        .out_stride = to.row_stride,
        .in_stride = from.row_stride,
        .count = tile.rows,
        .length = length,
        .block_rows = block_rows,
        .block_columns = across > 1 ? block_columns : length,
        .blocks_across = across,
        .blocks_down = divide_up(tile.rows, block_rows),
        .scales = reinterpret_cast<uint32_t*>(memory_ + scales_),
        .scratch = memory_ + scratch_,
        .ahead = is_staged(in) ? 0 : in_bytes(in, next.origin[in] - tile.origin[in]),
        .non_temporal = non_temporal && !is_staged(out) && address_bits % vector == 0,
        .noise = walk_.philox_ && pass.applies ? draw_noise(*walk_.philox_, tile, padded) : nullptr,
        .codes = reinterpret_cast<uint8_t*>(memory_ + codes_),
        .factors = reinterpret_cast<uint32_t*>(memory_ + factors_)};

    if (is_staged(in)) stage_input(tile, from, length);
    if (pass.measures) measure(rows);
    exchange_scales(pass, walk_.operands_, tile, rows, memory_ + stage_[scales], copy_);
    if (!pass.applies) return;
    apply(rows);
    if (is_staged(out)) {
      StridedMatrix target = in_memory(out, tile);
      target.non_temporal = non_temporal;
      copy_(target, to, tile.rows, tile.columns >> packing(out), walk_.bytes_[out]);
    }
  }

 private:
  /// 1 for the operand that has two elements in a byte, and else 0.
  int packing(int k) const { return walk_.operands_.has_nibbles && walk_.bytes_[k] == 1 ? 1 : 0; }

  int64_t in_bytes(int k, int64_t elements) const {
    return elements * walk_.bytes_[k] >> packing(k);
  }

  /// That takes blocks of an odd width, which only dequantize has.
  bool starts_mid_byte(int k, const Tile& tile) const {
    return (tile.first_column & packing(k)) != 0;
  }

  /// An fp4 tile is given as the matrix of the bytes that hold it.
  StridedMatrix in_memory(int k, const Tile& tile) const {
    const int64_t step = walk_.tiles_.column_stride(k);
    const int64_t origin = tile.origin[k] - (starts_mid_byte(k, tile) ? step : 0);
    return {static_cast<char*>(walk_.operands_.data[k]) + in_bytes(k, origin),
            walk_.tiles_.row_stride(k) >> packing(k), step};
  }

  void stage_input(const Tile& tile, StridedMatrix stage, int64_t length) const {
    const int bytes = walk_.bytes_[in];
    for (int64_t row = 0; row < tile.rows && length > tile.columns; ++row) {
      std::memset(
          static_cast<char*>(stage.data) + (row * stage.row_stride + length - vector) * bytes, 0,
          vector * bytes);
    }
    const int lead = starts_mid_byte(in, tile) ? 1 : 0;
    const int64_t columns = divide_up(lead + tile.columns, 1 << packing(in));
    copy_(stage, in_memory(in, tile), tile.rows, columns, bytes);
    for (int64_t row = 0; row < tile.rows && lead == 1; ++row) {
      uint8_t* pairs = static_cast<uint8_t*>(stage.data) + row * stage.row_stride;
      for (int64_t i = 0; i < columns; ++i) pairs[i] = uint8_t(pairs[i] >> 4 | pairs[i + 1] << 4);
    }
  }

  /// Eight neighbouring positions share a draw, so it follows the positions where it can: through
  /// the whole tile, or down the columns of a transposed one.
  const uint16_t* draw_noise(const rules::Philox& philox, const Tile& tile, int64_t stride) const {
    const auto draw = [&, write = noise_writer(walk_.context_)](int64_t offset, int64_t step,
                                                                int64_t count, uint16_t* to) {
      write(philox, tile.origin[position] + offset, step, count, to);
    };
    auto* noise = reinterpret_cast<uint16_t*>(memory_ + noise_);
    const int64_t across = walk_.tiles_.column_stride(position);
    const int64_t down = walk_.tiles_.row_stride(position);
    if (across == 1 && down == stride) {
      draw(0, 1, tile.rows * stride, noise);
    } else if (down == 1) {
      uint16_t* columns = noise + tile.rows * stride;
      for (int64_t i = 0; i < tile.columns; ++i)
        draw(i * across, 1, tile.rows, columns + i * tile.rows);
      copy_({noise, stride, 1}, {columns, 1, tile.rows}, tile.rows, tile.columns, sizeof(*noise));
    } else {
      for (int64_t i = 0; i < tile.rows; ++i)
        draw(i * down, across, tile.columns, noise + i * stride);
    }
    return noise;
  }

  const TileWalk& walk_;
  char* memory_;
  StridedCopy copy_ = strided_copier(walk_.context_);
  int64_t size_ = 0;
  Offsets stage_{};
  int64_t scales_;
  int64_t scratch_;
  int64_t codes_;
  int64_t factors_;
  int64_t noise_;
};

TileWalk::TileWalk(const nan8_context& context, const ScaledOperands& operands, const Needs& needs)
    : context_(context),
      operands_(with_long_rows(operands)),
      bytes_{needs.out_bytes, needs.in_bytes},
      tiles_(choose_tiles(operands_)),
      needs_codes_(needs.codes) {
  if (operands_.data[scales] == nullptr) operands_.data[scales] = &operands_.lone_scale;
  if (needs.noise) philox_ = needs.noise->philox();
}

void TileWalk::run(Pass pass, TileKernel measure, TileKernel apply) const {
  const int64_t traffic = operands_.axes.size() * (bytes_[out] + bytes_[in]);
  const bool non_temporal = traffic > tuning::non_temporal_bytes;
  const int64_t count = tiles_.count();
  const int threads =
      int(std::min<int64_t>(thread_count(context_, traffic * tuning::cost_of_scaling), count));
  const int64_t memory_size = Worker(*this, nullptr).memory_size();
  Scratch scratch;
  char* memory = scratch.take(threads * memory_size);
  in_parallel(threads, [&](int thread) {
    const DefaultFloatMode mode;
    const Worker worker(*this, memory + thread * memory_size);
    const int64_t begin = even_cut(count, thread, threads);
    const int64_t end = even_cut(count, thread + 1, threads);
    Tile next = tiles_[begin];
    for (int64_t i = begin; i < end; ++i) {
      const Tile tile = std::exchange(next, i + 1 < end ? tiles_[i + 1] : next);
      worker.run(pass, tile, next, non_temporal, measure, apply);
    }
    if (non_temporal) hwy::FlushStream();
  });
}

}  // namespace nan8::cpu_backend
