/// A quantization takes one pass over its input if each block lies in one tile, and else two.
#pragma once

#include "host/plan/quantize/jobs.hpp"
#include "host/plan/tile_grid.hpp"

namespace nan8 {

static_assert(ScaledOperands::scales == TileGrid::block_operand);

/// What a pass does with each tile. If it `measures`, it works out the scales that the tile needs,
/// and else it reads them. If it `applies` them, it writes the results. A pass that only measures
/// leaves each scale at the greatest that any of its tiles needs.
struct Pass {
  int32_t measures;
  int32_t applies;
};

}  // namespace nan8
