#include "host/cpu/elementwise/for_each_row.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <utility>

#include "host/cpu/elementwise/tuning.hpp"
#include "host/cpu/runtime/scratch.hpp"
#include "host/cpu/runtime/strided_copy.hpp"
#include "host/plan/tile_grid.hpp"

namespace nan8::cpu_backend {
namespace {

int total_of(ElementBytes bytes) { return std::reduce(bytes.begin(), bytes.end()); }

/// A kernel works out positions from the call's own axes, so those can't be swapped.
bool has_positions(const MapOperands& operands, ElementBytes bytes) {
  constexpr int k = MapOperands::position;
  return bytes[k] == 0 && operands.axes.axis[0].stride[k] != 0;
}

/// Whether each row's positions go on from those of the row before, as they must if rows are
/// joined.
bool do_positions_continue(const Axes& axes) {
  constexpr int k = MapOperands::position;
  return axes.axis[1].stride[k] == axes.axis[0].stride[k] * axes.axis[0].extent;
}

/// Cuts a call into tiles, and presents each to the kernel as Rows.
///
/// An operand that isn't contiguous along axis 0 is staged: its part of the tile is copied to a
/// dense buffer before the kernel runs, or from one afterwards if it is the output. Short rows are
/// joined, which means that they lie end to end in every operand and the kernel sees one long row.
class Walker {
 public:
  Walker(const nan8_context& context, const MapOperands& operands, ElementBytes bytes,
         bool non_temporal)
      : operands_(operands),
        bytes_(bytes),
        copy_(strided_copier(context)),
        joins_rows_((!has_positions(operands, bytes) || do_positions_continue(operands.axes)) &&
                    is_worth_joining_rows()),
        tiling_(choose_tiles()),
        non_temporal_(non_temporal) {
    const Tile largest = tiling_[0];
    for (int k = 0; k < max_operands; ++k) {
      stage_start_[k] = stage_bytes_;
      if (is_staged(k))
        stage_bytes_ += whole_lines(largest.rows * stage_pitch(k, largest) * bytes[k]);
    }
  }

  int64_t tile_count() const { return tiling_.count(); }
  int64_t stage_bytes() const { return stage_bytes_; }

  void run_tiles(int64_t begin, int64_t end, char* stage, Callback<const Rows&> kernel) const {
    Tile last{{}, 0, 0};
    for (int64_t i = begin; i < end; ++i) {
      const Tile tile = tiling_[i];
      run_tile(tile, last, stage, kernel);
      last = tile;
    }
  }

 private:
  void run_tile(const Tile& tile, const Tile& last, char* stage,
                Callback<const Rows&> kernel) const {
    const auto in_memory = [&](int k) {
      return StridedMatrix{static_cast<char*>(operands_.data[k]) + tile.origin[k] * bytes_[k],
                           tiling_.row_stride(k), tiling_.column_stride(k)};
    };
    const auto in_stage = [&](int k) {
      return StridedMatrix{stage + stage_start_[k], stage_pitch(k, tile), 1};
    };

    Rows rows{.data = {},
              .stride = {},
              .count = tile.rows,
              .length = tile.columns,
              .non_temporal = non_temporal_ && !is_staged(0),
              .position = tile.origin[MapOperands::position]};
    for (int k = 0; k < max_operands; ++k) {
      const StridedMatrix place = is_staged(k) ? in_stage(k) : in_memory(k);
      rows.data[k] = place.data;
      rows.stride[k] = place.row_stride;
      rows.repeats[k] = repeats(k);
      // A broadcast input may be in the stage already.
      const bool is_new =
          tile.origin[k] != last.origin[k] || tile.columns != last.columns || tile.rows > last.rows;
      if (k > 0 && is_staged(k) && is_new) {
        copy_(place, in_memory(k), tile.rows, staged_columns(k, tile), bytes_[k]);
      }
    }
    if (joins_rows_) rows.length *= std::exchange(rows.count, 1);
    kernel(rows);
    if (is_staged(0)) {
      StridedMatrix out = in_memory(0);
      out.non_temporal = non_temporal_;
      copy_(out, in_stage(0), tile.rows, tile.columns, bytes_[0]);
    }
  }

  static int64_t whole_lines(int64_t bytes) { return round_up(bytes, tuning::cache_line); }

  bool is_worth_joining_rows() const {
    const Axis* axis = operands_.axes.axis;
    bool stages_only_broadcasts =
        axis[1].extent > 1 && axis[0].extent * bytes_[0] <= tuning::short_broadcast_row_bytes;
    for (int k = 0; k < max_operands; ++k) {
      stages_only_broadcasts &= bytes_[k] == 0 || axis[1].stride[k] == 0 ||
                                (axis[0].stride[k] == 1 && axis[1].stride[k] == axis[0].extent);
    }
    return stages_only_broadcasts || tuning::is_short_row(axis[0].extent);
  }

  bool is_staged(int k) const {
    const Axis* axis = operands_.axes.axis;
    return bytes_[k] != 0 &&
           (axis[0].stride[k] != 1 || (joins_rows_ && axis[1].stride[k] != axis[0].extent));
  }

  /// See Rows::repeats.
  bool repeats(int k) const {
    return k >= 2 && bytes_[k] != 0 && operands_.axes.axis[0].stride[k] == 0 && !joins_rows_;
  }

  int64_t staged_columns(int k, const Tile& tile) const {
    return repeats(k) ? tuning::cache_line / bytes_[k] : tile.columns;
  }

  /// The distance between staged rows. It is an odd number of cache lines, so that the elements of
  /// a column fall in different sets of the cache.
  int64_t stage_pitch(int k, const Tile& tile) const {
    if (joins_rows_) return tile.columns;
    return (whole_lines(staged_columns(k, tile) * bytes_[k]) | tuning::cache_line) / bytes_[k];
  }

  TileGrid choose_tiles() const {
    const Axis* axis = operands_.axes.axis;
    int staged_bytes = 0;
    for (int k = 0; k < max_operands; ++k) {
      if (is_staged(k) && !repeats(k)) staged_bytes = std::max(staged_bytes, bytes_[k]);
    }
    const auto moved = int64_t(std::bit_ceil(unsigned(total_of(bytes_))));
    int64_t elements =
        staged_bytes > 0 ? tuning::stage_bytes / staged_bytes : tuning::tile_bytes / moved;
    int64_t columns = std::min(axis[0].extent, elements);
    if (operands_.transposed && staged_bytes > 0 && !joins_rows_) {
      const int64_t rows = std::min(axis[1].extent, tuning::transposed_piece_bytes / staged_bytes);
      elements = tuning::transposed_stage_bytes / staged_bytes;
      columns = std::min(axis[0].extent, elements / int64_t(std::bit_ceil(uint64_t(rows))));
    }
    return {operands_.axes, columns, elements / columns};
  }

  MapOperands operands_;
  ElementBytes bytes_;
  StridedCopy copy_;
  bool joins_rows_;
  TileGrid tiling_;
  bool non_temporal_;
  Offsets stage_start_{};
  int64_t stage_bytes_ = 0;
};

/// In a transposed call, either the output or some input has to be staged. This swaps axes 0 and 1
/// if staging the output moves fewer bytes, as it does in a cast to fp8.
MapOperands with_fewest_bytes_staged(MapOperands operands, ElementBytes bytes) {
  const auto staged_bytes = [&](const Axis& inner) {
    int total = 0;
    for (int k = 0; k < max_operands; ++k) total += inner.stride[k] == 1 ? 0 : bytes[k];
    return total;
  };
  Axis* axis = operands.axes.axis;
  if (operands.transposed && !has_positions(operands, bytes) &&
      staged_bytes(axis[1]) < staged_bytes(axis[0])) {
    std::swap(axis[0], axis[1]);
  }
  return operands;
}

bool is_one_row(const MapOperands& operands, ElementBytes bytes) {
  bool contiguous = operands.axes.rank <= 1;
  for (int k = 0; k < max_operands; ++k) {
    contiguous &= bytes[k] == 0 || operands.axes.axis[0].stride[k] == 1;
  }
  return contiguous;
}

}  // namespace

void for_each_row(const nan8_context& context, const MapOperands& operands, ElementBytes bytes,
                  Callback<const Rows&> kernel) {
  const int64_t size = operands.axes.size();
  const int64_t traffic = size * total_of(bytes);
  const int threads = thread_count(context, traffic);
  const bool non_temporal = traffic > tuning::non_temporal_bytes && !operands.is_in_place();
  if (threads == 1 && !non_temporal && is_one_row(operands, bytes)) {
    return kernel({operands.data, {}, 1, size, false, 0});
  }

  const Walker walker(context, with_fewest_bytes_staged(operands, bytes), bytes, non_temporal);
  const int64_t tiles = walker.tile_count();
  Scratch scratch;
  char* stages = scratch.take(threads * walker.stage_bytes());
  in_parallel(threads, [&](int thread) {
    char* stage = stages + thread * walker.stage_bytes();
    walker.run_tiles(even_cut(tiles, thread, threads), even_cut(tiles, thread + 1, threads), stage,
                     kernel);
    if (non_temporal) hwy::FlushStream();
  });
}

}  // namespace nan8::cpu_backend
