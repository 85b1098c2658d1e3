/// A quantization takes one pass over its tiles if each scale belongs to one tile, and else two.
#pragma once

#include "host/plan/quantize/jobs.hpp"
#include "host/plan/tile_grid.hpp"

namespace nan8 {

static_assert(ScaledOperands::scales == TileGrid::block_operand);

/// What a pass does with a tile. Without `measures`, it reads the scales. Without `applies`, it
/// raises them to what the tile needs, as other tiles may at the same time.
struct Pass {
  int32_t measures;
  int32_t applies;
};

/// Calls `run(pass)` once if each scale has one tile, and else to measure and then to apply.
template <class ResetScales, class Run>
void in_passes(const QuantizeJob& job, const TileGrid& tiles, ResetScales reset_scales, Run run) {
  const Axes& axes = job.operands.axes;
  const bool tiles_share_scales =
      tiles.cuts_blocks() || (axes.rank > 2 && axes.axis[2].stride[ScaledOperands::scales] == 0);
  if (!job.is_static && !tiles_share_scales) return run(Pass{.measures = 1, .applies = 1});
  if (!job.is_static) {
    reset_scales();
    run(Pass{.measures = 1, .applies = 0});
  }
  run(Pass{.measures = 0, .applies = 1});
}

}  // namespace nan8
