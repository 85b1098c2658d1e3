/// How both back ends cut a call into tiles, the rectangles that a thread or a workgroup takes.
///
/// Tiles span axes 0 and 1; each position on the further axes has its own. Where blocks share a
/// scale, a tile holds whole blocks or a piece of one along each axis. An element-wise call is the
/// case in which a block is one element.
#pragma once

#include "host/plan/axes.hpp"

namespace nan8 {

struct Tile {
  Offsets origin;
  int64_t columns;
  int64_t rows;
  int64_t first_column = 0;  ///< where it starts in its plane
  int64_t first_row = 0;
};

class TileGrid {
 public:
  /// The operand whose strides count blocks rather than elements: the scales.
  static constexpr int block_operand = 2;

  /// `columns` and `rows` are each a multiple of the block's, or less than it, or the whole axis.
  TileGrid(const Axes& axes, int64_t columns, int64_t rows, std::array<int64_t, 2> block = {1, 1})
      : axes_(axes),
        across_(axes.axis[0].extent, block[0], columns),
        down_(axes.axis[1].extent, block[1], rows) {}

  constexpr int64_t column_stride(int operand) const { return axes_.axis[0].stride[operand]; }
  constexpr int64_t row_stride(int operand) const { return axes_.axis[1].stride[operand]; }

  int64_t count() const {
    int64_t count = across_.count * down_.count;
    for (int i = 2; i < axes_.rank; ++i) count *= axes_.axis[i].extent;
    return count;
  }

  /// Whether some block is cut into more than one tile.
  bool cuts_blocks() const { return across_.pieces > 1 || down_.pieces > 1; }

  constexpr Tile operator[](int64_t index) const {
    const int64_t band = axes_.rank > 1 ? index / across_.count : 0;
    const int64_t plane = axes_.rank > 2 ? band / down_.count : 0;
    const Cuts::Piece x = across_[index - band * across_.count];
    const Cuts::Piece y = down_[band - plane * down_.count];
    Tile tile{axes_.offsets(plane, 2), x.length, y.length, x.start, y.start};
    for (int k = 0; k < max_operands; ++k) {
      const bool counts_blocks = k == block_operand;
      tile.origin[k] += (counts_blocks ? x.first_block : x.start) * column_stride(k) +
                        (counts_blocks ? y.first_block : y.start) * row_stride(k);
    }
    return tile;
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

}  // namespace nan8
