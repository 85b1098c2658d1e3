#include "host/cpu/walk.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "host/cpu/rectangle.hpp"
#include "host/cpu/tuning.hpp"
#include "host/tiling.hpp"

namespace nan8::cpu_backend {
namespace {

/// Operands whose rows the kernel can't use where they lie are staged in a buffer.
class Walker {
 public:
  Walker(const nan8_context& context, const MapOperands& operands, ElementBytes bytes, bool stream)
      : operands_(operands),
        bytes_(bytes),
        copy_(rectangle_copier(context)),
        joins_rows_(bytes[0] != 0 && operands.axes.axis[0].extent < tuning::short_row),
        tiling_(choose_tiles()),
        stream_(stream) {}

  int64_t tile_count() const { return tiling_.count(); }

  void run_tile(int64_t index, Callback<const Rows&> kernel) const {
    alignas(tuning::cache_line) std::byte stages[max_operands][tuning::stage_bytes];
    const Tile tile = tiling_[index];
    const auto in_memory = [&](int k) {
      return Rectangle{static_cast<char*>(operands_.data[k]) + tile.origin[k] * bytes_[k],
                       tiling_.row_stride(k), tiling_.column_stride(k)};
    };
    const auto in_stage = [&](int k) { return Rectangle{stages[k], tile.columns, 1}; };

    Rows rows{{}, {}, tile.rows, tile.columns, stream_ && !is_staged(0), tile.origin[0]};
    for (int k = 0; k < max_operands; ++k) {
      const Rectangle place = is_staged(k) ? in_stage(k) : in_memory(k);
      rows.data[k] = place.data;
      rows.stride[k] = place.row_stride;
      if (k > 0 && is_staged(k)) copy_(place, in_memory(k), tile.rows, tile.columns, bytes_[k]);
    }
    if (joins_rows_) rows.length *= std::exchange(rows.count, 1);
    kernel(rows);
    if (is_staged(0)) copy_(in_memory(0), in_stage(0), tile.rows, tile.columns, bytes_[0]);
  }

 private:
  bool is_staged(int k) const {
    const Axis* axis = operands_.axes.axis;
    return bytes_[k] != 0 &&
           (axis[0].stride[k] != 1 || (joins_rows_ && axis[1].stride[k] != axis[0].extent));
  }

  Tiling choose_tiles() const {
    int staged_bytes = 0;
    for (int k = 0; k < max_operands; ++k) {
      if (is_staged(k)) staged_bytes = std::max(staged_bytes, bytes_[k]);
    }
    const int64_t elements =
        staged_bytes > 0 ? tuning::stage_bytes / staged_bytes : tuning::bytes_per_thread / 4;
    const int64_t transposed_rows =
        std::min(operands_.axes.axis[1].extent, tuning::transposed_rows);
    const int64_t widest = operands_.transposed
                               ? elements / int64_t(std::bit_ceil(uint64_t(transposed_rows)))
                               : elements;
    const int64_t columns = std::min(operands_.axes.axis[0].extent, widest);
    return {operands_.axes, columns, elements / columns};
  }

  const MapOperands& operands_;
  ElementBytes bytes_;
  CopyRectangle copy_;
  bool joins_rows_;
  Tiling tiling_;
  bool stream_;
};

bool is_one_row(const MapOperands& operands, ElementBytes bytes) {
  bool contiguous = operands.axes.rank <= 1;
  for (int k = 0; k < max_operands; ++k) {
    contiguous &= bytes[k] == 0 || operands.axes.axis[0].stride[k] == 1;
  }
  return contiguous;
}

}  // namespace

void walk(const nan8_context& context, const MapOperands& operands, ElementBytes bytes,
          Callback<const Rows&> kernel) {
  const int64_t size = operands.axes.size();
  const int64_t traffic = size * (bytes[0] + bytes[1] + bytes[2]);
  const int threads = thread_count(context, traffic);
  const bool in_place =
      operands.data[0] == operands.data[1] || operands.data[0] == operands.data[2];
  const bool stream = traffic > tuning::streaming_bytes && !in_place;
  if (threads == 1 && !stream && is_one_row(operands, bytes)) {
    return kernel({operands.data, {}, 1, size, false, 0});
  }

  const Walker walker(context, operands, bytes, stream);
  const int64_t tiles = walker.tile_count();
  in_parallel(threads, [&](int thread) {
    const int64_t end = even_cut(tiles, thread + 1, threads);
    for (int64_t i = even_cut(tiles, thread, threads); i < end; ++i) walker.run_tile(i, kernel);
    if (stream) hwy::FlushStream();
  });
}

}  // namespace nan8::cpu_backend
