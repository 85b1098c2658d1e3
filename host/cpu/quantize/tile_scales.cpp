#include "host/cpu/quantize/tile_scales.hpp"

namespace nan8::cpu_backend {
namespace {

using enum ScaledOperands::Operand;

/// rules::read_scale. NVFP4 has an e4m3fn scale for every 16 elements, so those are looked up.
template <class Scale>
uint32_t value_of(BitsOf<Scale> code) {
  if constexpr (std::is_same_v<Scale, float8_e4m3fn>) {
    static constexpr auto table = [] {
      std::array<uint32_t, 256> values{};
      for (size_t i = 0; i < values.size(); ++i) values[i] = rules::read_scale<Scale>(uint8_t(i));
      return values;
    }();
    return table[code];
  } else {
    return rules::read_scale<Scale>(code);
  }
}

/// Calls `f(code, i)` with the place of the tile's scale number `i` in the 32x8 layout.
template <class F>
void for_each_tiled(const ScaledOperands& operands, const Tile& tile, const TileRows rows, F f) {
  const int64_t columns = operands.padded_columns();
  const int64_t first = tile.first_column / operands.block[0];
  uint8_t* matrix = static_cast<uint8_t*>(operands.data[scales]) +
                    (tile.origin[scales] - tile.first_row * columns - first);
  for (int64_t row = 0; row < rows.blocks_down; ++row) {
    // An offset is the sum of a part for the row and a part for the column.
    uint8_t* start = matrix + rules::offset_32x8(tile.first_row + row, 0, columns);
    for (int64_t i = 0; i < rows.blocks_across; ++i)
      f(start[rules::offset_32x8(0, first + i, columns)], row * rows.blocks_across + i);
  }
}

/// Types narrower than float32 pass through the stage, so that converting them is a contiguous
/// loop.
template <class Scale>
void exchange(Pass pass, const ScaledOperands& operands, const Tile& tile, const TileRows& rows,
              void* stage, StridedCopy copy) {
  using Stored = BitsOf<Scale>;
  const int64_t across = rows.blocks_across;
  const int64_t count = rows.blocks();
  uint32_t* __restrict values = rows.scales;
  auto* __restrict codes = static_cast<Stored*>(stage);
  constexpr bool has_codes = sizeof(Stored) < 4;
  const bool is_tiled = sizeof(Stored) == 1 && operands.scale_layout == ScaleLayout::tiles_32x8;
  const StridedMatrix own{has_codes ? static_cast<void*>(codes) : values, across, 1};
  const StridedMatrix place{static_cast<Stored*>(operands.data[scales]) + tile.origin[scales],
                            operands.axes.axis[1].stride[scales],
                            operands.axes.axis[0].stride[scales]};
  if (!pass.measures) {
    is_tiled
        ? for_each_tiled(operands, tile, rows, [=](uint8_t code, int64_t i) { codes[i] = code; })
        : copy(own, place, rows.blocks_down, across, sizeof(Stored));
    for (int64_t i = 0; has_codes && i < count; ++i) values[i] = value_of<Scale>(codes[i]);
  } else if (pass.applies) {
    for (int64_t i = 0; has_codes && i < count; ++i)
      codes[i] = rules::stored_scale<Stored>(values[i]);
    is_tiled ? for_each_tiled(operands, tile, rows,
                              [=](uint8_t& code, int64_t i) { code = uint8_t(codes[i]); })
             : copy(place, own, rows.blocks_down, across, sizeof(Stored));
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

}  // namespace

void exchange_scales(Pass pass, const ScaledOperands& operands, const Tile& tile,
                     const TileRows& rows, void* stage, StridedCopy copy) {
  with_scale_type(operands.scale_type, [&]<class Scale>(Scale) {
    exchange<Scale>(pass, operands, tile, rows, stage, copy);
  });
}

}  // namespace nan8::cpu_backend
