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
///
/// A band of columns is first copied as it lies. In place, columns a power of two apart would
/// evict each other from the cache before their lines were used up.
template <class T>
void transpose(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  constexpr int64_t side = block_lanes<T>;
  constexpr int64_t width = lanes<T>;
  constexpr int64_t height = 256;
  HWY_ALIGN T band[width][height + width];
  for (int64_t top = 0; top < rows; top += height) {
    const int64_t first_row = std::min(top, rows - width);
    const int64_t count = std::min(height, rows - first_row);
    for (int64_t next_column = 0; next_column < columns; next_column += width) {
      const int64_t column = std::min(next_column, columns - width);
      const T* source = from.at(first_row, column);
      for (int64_t lane = 0; lane < width; ++lane) {
        for (int64_t next = 0; next < count; next += width) {
          const int64_t row = std::min(next, count - width);
          store<T>(load(source + lane * from.column_stride + row), &band[lane][row]);
        }
      }
      const T* upcoming = source + width * from.column_stride;
      int64_t asked = 0;
      for (int64_t next = 0; next < count; next += side) {
        const int64_t row = std::min(next, count - side);
        const auto square =
            load_transposed<T>([&](int64_t lane) HWY_ATTR { return &band[lane][row]; });
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; ++i) {
          __builtin_prefetch(upcoming + asked, 0, 2);
          asked += width;
          if (asked >= count) {
            asked = 0;
            upcoming += from.column_stride;
          }
          store<T>(square[i], to.data + (first_row + row + i) * to.row_stride + column);
        }
      }
    }
  }
}

template <class T>
void copy(Grid<T> to, Grid<T> from, int64_t rows, int64_t columns) {
  if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride != 0 &&
      std::min(rows, columns) >= lanes<T>) {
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
