#include "host/cpu/rectangle.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/rectangle.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/isa.hpp"
#include "host/cpu/transpose-inl.hpp"
#include "host/jobs.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class T>
struct Grid {
  T* data;
  int64_t row_stride;
  int64_t column_stride;

  explicit Grid(Rectangle r) : Grid(static_cast<T*>(r.data), r.row_stride, r.column_stride) {}
  Grid(T* data, int64_t row_stride, int64_t column_stride)
      : data(data), row_stride(row_stride), column_stride(column_stride) {}

  T* at(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  Grid transposed() const { return {data, column_stride, row_stride}; }
};

template <class T>
void copy_row(T* HWY_RESTRICT to, int64_t to_stride, const T* HWY_RESTRICT from,
              int64_t from_stride, int64_t count) {
  // The common strides are spelled out so that the compiler vectorizes them.
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * sizeof(T));
  } else if (to_stride == 1 && from_stride == 0) {
    std::fill_n(to, count, *from);
  } else if (to_stride == 1 && from_stride == -1) {
    for (int64_t i = 0; i < count; ++i) to[i] = from[-i];
  } else if (to_stride == 1 && from_stride == 2) {
    for (int64_t i = 0; i < count; ++i) to[i] = from[2 * i];
  } else {
    for (int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
  }
}

/// `to` has contiguous rows and `from` contiguous columns. Edge squares overlap their neighbours.
template <class T>
void transpose(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  for (int64_t next_column = 0; next_column < columns; next_column += lanes<T>) {
    const int64_t column = std::min(next_column, columns - lanes<T>);
    for (int64_t next_row = 0; next_row < rows; next_row += block_lanes<T>) {
      const int64_t row = std::min(next_row, rows - block_lanes<T>);
      const T* corner = from.at(row, column);
      const auto square = load_transposed<T>(
          [&](int64_t lane) HWY_ATTR { return corner + lane * from.column_stride; });
      for (int64_t i = 0; i < block_lanes<T>; ++i) store<T>(square[i], to.at(row + i, column));
    }
  }
}

template <class T>
void copy(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride != 0 &&
      rows >= block_lanes<T> && columns >= lanes<T>) {
    return transpose(to, from, rows, columns);
  }
  if (columns * sizeof(T) < 32 && rows > columns) {
    std::swap(rows, columns);
    to = to.transposed();
    from = from.transposed();
  }
  for (int64_t row = 0; row < rows; ++row) {
    copy_row(to.at(row, 0), to.column_stride, from.at(row, 0), from.column_stride, columns);
  }
}

void copy_rectangle(Rectangle to, Rectangle from, int64_t rows, int64_t columns,
                    int element_bytes) {
  with_width(element_bytes,
             [&]<class T>(T) HWY_ATTR { copy(Grid<T>(to), Grid<T>(from), rows, columns); });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

CopyRectangle rectangle_copier(const nan8_context& context) {
  return pick_build(context, NAN8_BUILDS_OF(copy_rectangle));
}

}  // namespace nan8::cpu_backend
#endif
