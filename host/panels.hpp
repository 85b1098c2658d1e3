/// How both back ends cut a scaled call into rectangles. Along each axis, a panel holds whole
/// blocks or a piece of one.
#pragma once

#include "host/scaled_jobs.hpp"

namespace nan8 {

/// What a pass does with a panel. Without `measures`, it reads the scales. Without `applies`, it
/// raises them to what the panel needs, as other panels may at the same time.
struct Pass {
  int32_t measures;
  int32_t applies;
};

struct Panel {
  Offsets origin;
  int64_t columns;
  int64_t rows;
};

class Panels {
 public:
  /// `columns` and `rows` are each a multiple of the block's, or less than it, or the whole axis.
  Panels(const ScaledOperands& operands, int64_t columns, int64_t rows)
      : axes_(operands.axes),
        across_(operands.axes.axis[0].extent, operands.block[0], columns),
        down_(operands.axes.axis[1].extent, operands.block[1], rows) {}

  constexpr int64_t column_stride(int operand) const { return axes_.axis[0].stride[operand]; }
  constexpr int64_t row_stride(int operand) const { return axes_.axis[1].stride[operand]; }

  int64_t count() const {
    int64_t count = across_.count * down_.count;
    for (int i = 2; i < axes_.rank; ++i) count *= axes_.axis[i].extent;
    return count;
  }

  /// Whether some scale belongs to more than one panel.
  bool share_scales() const {
    return across_.pieces > 1 || down_.pieces > 1 ||
           (axes_.rank > 2 && axes_.axis[2].stride[ScaledOperands::scales] == 0);
  }

  constexpr Panel operator[](int64_t index) const {
    const int64_t band = index / across_.count;
    const int64_t plane = axes_.rank > 2 ? band / down_.count : 0;
    const Cuts::Piece x = across_[index - band * across_.count];
    const Cuts::Piece y = down_[band - plane * down_.count];
    Panel panel{axes_.offsets(plane, 2), x.length, y.length};
    for (int k = 0; k < max_operands; ++k) {
      const bool counts_blocks = k == ScaledOperands::scales;
      panel.origin[k] += (counts_blocks ? x.first_block : x.start) * column_stride(k) +
                         (counts_blocks ? y.first_block : y.start) * row_stride(k);
    }
    return panel;
  }

 private:
  /// An axis is cut into spans of whole blocks, and each span into pieces of `size`.
  struct Cuts {
    struct Piece {
      int64_t start;
      int64_t length;
      int64_t first_block;
    };

    int64_t extent;
    int64_t size;
    int64_t span;
    int64_t blocks;
    int64_t pieces;
    int64_t count;

    Cuts(int64_t extent, int64_t block, int64_t size)
        : extent(extent),
          size(size),
          span(max_of(block, size)),
          blocks(span / block),
          pieces(divide_up(span, size)),
          count(extent / span * pieces + divide_up(extent % span, size)) {}

    constexpr Piece operator[](int64_t index) const {
      const int64_t outer = pieces > 1 ? index / pieces : index;
      const int64_t within = (index - outer * pieces) * size;
      const int64_t start = outer * span + within;
      return {start, min_of(min_of(size, span - within), extent - start), outer * blocks};
    }
  };

  Axes axes_;
  Cuts across_;
  Cuts down_;
};

/// Calls `run(pass)` once if each scale has one panel, and else to measure and then to apply.
template <class ResetScales, class Run>
void in_passes(const QuantizeJob& job, const Panels& panels, ResetScales reset_scales, Run run) {
  if (!job.is_static && !panels.share_scales()) return run(Pass{.measures = 1, .applies = 1});
  if (!job.is_static) {
    reset_scales();
    run(Pass{.measures = 1, .applies = 0});
  }
  run(Pass{.measures = 0, .applies = 1});
}

}  // namespace nan8
