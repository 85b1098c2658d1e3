#include "host/cpu/quantize/for_each_tile.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstring>
#include <numeric>
#include <utility>

#include "host/cpu/quantize/tuning.hpp"
#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/runtime/strided_copy.hpp"

namespace nan8::cpu_backend {
namespace {

using enum ScaledOperands::Operand;
constexpr int64_t vector = TileRows::vector;

/// Lengthens rows that are too short to fill a vector. If each is one block, and they follow each
/// other in memory, they become one row of many blocks. Else the matrix may be turned on its side.
ScaledOperands with_long_rows(ScaledOperands operands) {
  Axis& row = operands.axes.axis[0];
  Axis& down = operands.axes.axis[1];
  const auto runs_on = [&](int k) { return down.stride[k] == row.extent * row.stride[k]; };
  if (row.extent < vector && operands.block == std::array<int64_t, 2>{row.extent, 1} &&
      runs_on(in) && runs_on(out)) {
    row.extent *= std::exchange(down.extent, 1);
    row.stride[scales] = down.stride[scales];
  } else if (row.extent < vector / 4 && row.extent < down.extent) {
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

/// Rounds to nearest and keeps subnormals while it lives, whatever the caller has set.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fegetmode(&callers_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { fesetmode(&callers_); }

 private:
  femode_t callers_;
};

/// An atomic maximum, for a scale that other threads raise too.
template <class Stored>
void raise_to(Stored& place, Stored value) {
  const std::atomic_ref shared(place);
  Stored seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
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
  }

  int64_t memory_size() const { return size_; }

  void run(Pass pass, const Tile& tile, const Tile& next, bool non_temporal, TileKernel measure,
           TileKernel apply) const {
    const auto [block_columns, block_rows] = walk_.operands_.block;
    const int64_t across = divide_up(tile.columns, block_columns);
    const int64_t padded = round_up(tile.columns, vector);
    const int64_t length = across == 1 && tile.columns > vector ? tile.columns : padded;
    const auto is_staged = [&](int k) {
      return length != tile.columns || walk_.tiles_.column_stride(k) != 1;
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
        .ahead = is_staged(in) ? 0 : (next.origin[in] - tile.origin[in]) * walk_.bytes_[in],
        .non_temporal = non_temporal && !is_staged(out) && address_bits % vector == 0};

    if (is_staged(in)) stage_input(tile, from, length);
    if (pass.measures) measure(rows);
    with_scale_type(walk_.operands_.scale_type, [&]<class Scale>(Scale) {
      exchange_scales<Scale>(pass, in_memory(scales, tile), rows);
    });
    if (!pass.applies) return;
    apply(rows);
    if (is_staged(out)) {
      StridedMatrix target = in_memory(out, tile);
      target.non_temporal = non_temporal;
      copy_(target, to, tile.rows, tile.columns, walk_.bytes_[out]);
    }
  }

 private:
  StridedMatrix in_memory(int k, const Tile& tile) const {
    return {static_cast<char*>(walk_.operands_.data[k]) + tile.origin[k] * walk_.bytes_[k],
            walk_.tiles_.row_stride(k), walk_.tiles_.column_stride(k)};
  }

  void stage_input(const Tile& tile, StridedMatrix stage, int64_t length) const {
    const int bytes = walk_.bytes_[in];
    for (int64_t row = 0; row < tile.rows && length > tile.columns; ++row) {
      std::memset(
          static_cast<char*>(stage.data) + (row * stage.row_stride + length - vector) * bytes, 0,
          vector * bytes);
    }
    copy_(stage, in_memory(in, tile), tile.rows, tile.columns, bytes);
  }

  /// Moves the tile's scales between `rows.scales` and their `place` in the caller's array. Types
  /// narrower than float32 pass through a stage, so that converting them is a contiguous loop.
  template <class Scale>
  void exchange_scales(Pass pass, StridedMatrix place, const TileRows& rows) const {
    using Stored = BitsOf<Scale>;
    const int64_t across = rows.blocks_across;
    const int64_t count = across * rows.blocks_down;
    uint32_t* __restrict values = rows.scales;
    auto* __restrict codes = reinterpret_cast<Stored*>(memory_ + stage_[scales]);
    constexpr bool has_codes = sizeof(Stored) < 4;
    const StridedMatrix own{has_codes ? static_cast<void*>(codes) : values, across, 1};
    if (!pass.measures) {
      copy_(own, place, rows.blocks_down, across, sizeof(Stored));
      for (int64_t i = 0; has_codes && i < count; ++i)
        values[i] = rules::read_scale<Scale>(codes[i]);
    } else if (pass.applies) {
      for (int64_t i = 0; has_codes && i < count; ++i)
        codes[i] = rules::stored_scale<Stored>(values[i]);
      copy_(place, own, rows.blocks_down, across, sizeof(Stored));
    } else {
      for (int64_t row = 0; row < rows.blocks_down; ++row) {
        Stored* shared = static_cast<Stored*>(place.data) + row * place.row_stride;
        for (int64_t i = 0; i < across; ++i) {
          raise_to(shared[i * place.column_stride],
                   rules::stored_scale<Stored>(values[row * across + i]));
        }
      }
    }
  }

  const TileWalk& walk_;
  char* memory_;
  StridedCopy copy_ = strided_copier(walk_.context_);
  int64_t size_ = 0;
  Offsets stage_{};
  int64_t scales_;
  int64_t scratch_;
};

TileWalk::TileWalk(const nan8_context& context, const ScaledOperands& operands, int out_bytes,
                   int in_bytes)
    : context_(context),
      operands_(with_long_rows(operands)),
      bytes_{out_bytes, in_bytes, operands.scale_bytes()},
      tiles_(choose_tiles(operands_)) {}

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
