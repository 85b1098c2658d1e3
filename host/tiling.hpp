/// How both back ends cut an element-wise call into rectangles.
#pragma once

#include "host/axes.hpp"

namespace nan8 {

struct Tile {
  Offsets origin;
  int64_t columns;  ///< along axis 0
  int64_t rows;     ///< along axis 1
};

class Tiling {
 public:
  Tiling(const Axes& axes, int64_t columns, int64_t rows)
      : axes_(axes),
        columns_(columns),
        rows_(rows),
        across_(divide_up(axes.axis[0].extent, columns)),
        down_(divide_up(axes.axis[1].extent, rows)) {}

  constexpr int64_t column_stride(int operand) const { return axes_.axis[0].stride[operand]; }
  constexpr int64_t row_stride(int operand) const { return axes_.axis[1].stride[operand]; }

  int64_t count() const {
    int64_t count = across_ * down_;
    for (int i = 2; i < axes_.rank; ++i) count *= axes_.axis[i].extent;
    return count;
  }

  constexpr Tile operator[](int64_t index) const {
    const int64_t band = axes_.rank > 1 ? index / across_ : 0;
    const int64_t plane = axes_.rank > 2 ? band / down_ : 0;
    const int64_t column = (index - band * across_) * columns_;
    const int64_t row = (band - plane * down_) * rows_;
    Tile tile{axes_.offsets(plane, 2), min_of(columns_, axes_.axis[0].extent - column),
              min_of(rows_, axes_.axis[1].extent - row)};
    for (int k = 0; k < max_operands; ++k) {
      tile.origin[k] += column * column_stride(k) + row * row_stride(k);
    }
    return tile;
  }

 private:
  Axes axes_;
  int64_t columns_;
  int64_t rows_;
  int64_t across_;
  int64_t down_;
};

}  // namespace nan8
