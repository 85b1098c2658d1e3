#include "host/cpu/runtime/strided_copy.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/runtime/strided_copy.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/transpose-inl.hpp"
#include "host/plan/elementwise/jobs.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class T>
struct Matrix : StridedMatrix {
  T* at(int64_t row, int64_t column) const {
    return static_cast<T*>(data) + row * row_stride + column * column_stride;
  }
  Matrix transposed() const { return {{data, column_stride, row_stride, non_temporal}}; }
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

/// Part of a transposition's source: as many of its columns as a vector has lanes.
///
/// The columns are first copied into a buffer as they are. If they were transposed from where they
/// lie, columns a power of two apart would evict each other from the cache before their lines were
/// used up. The last vector of a column overlaps the one before it, so none needs a mask.
template <class T>
class Band {
 public:
  static constexpr int64_t width = lanes<T>;
  static constexpr int64_t most_rows = 256;

  Band(const T* corner, int64_t column_stride, int64_t rows)
      : upcoming_(corner + width * column_stride), column_stride_(column_stride), rows_(rows) {
    for (int64_t column = 0; column < width; ++column) {
      for (int64_t next = 0; next < rows; next += width) {
        const int64_t row = std::min(next, rows - width);
        store<T>(load(corner + column * column_stride + row), &columns_[column][row]);
      }
    }
  }

  /// Writes the band transposed. For each vector that it writes, it prefetches one of the next
  /// band.
  HWY_INLINE void write_rows(T* corner, int64_t row_stride) const {
    const T* upcoming = upcoming_;
    const int64_t rows = rows_;
    const int64_t column_stride = column_stride_;
    int64_t asked = 0;
    for (int64_t next = 0; next < rows; next += section_lanes<T>) {
      const int64_t row = std::min(next, rows - section_lanes<T>);
      const auto square =
          load_transposed<T>([&](int64_t lane) HWY_ATTR { return &columns_[lane][row]; });
#pragma GCC unroll 16
      for (int64_t i = 0; i < section_lanes<T>; ++i) {
        __builtin_prefetch(upcoming + asked, 0, 2);
        asked += width;
        if (asked >= rows) {
          asked = 0;
          upcoming += column_stride;
        }
        store<T>(square[i], corner + (row + i) * row_stride);
      }
    }
  }

 private:
  HWY_ALIGN T columns_[width][most_rows + width];
  const T* upcoming_;
  int64_t column_stride_;
  int64_t rows_;
};

/// `to` has contiguous rows and `from` contiguous columns. This reads `from` in its own order.
/// It is never inlined, so that other copies don't carry a band, of up to 20 KiB, on the stack.
template <class T>
HWY_NOINLINE void transpose_in(Matrix<T> to, Matrix<T> from, int64_t rows, int64_t columns) {
  for (int64_t top = 0; top < rows; top += Band<T>::most_rows) {
    const int64_t row = std::min(top, rows - lanes<T>);
    for (int64_t left = 0; left < columns; left += lanes<T>) {
      const int64_t column = std::min(left, columns - lanes<T>);
      const Band<T> band(from.at(row, column), from.column_stride,
                         std::min(Band<T>::most_rows, rows - row));
      band.write_rows(to.at(row, column), to.row_stride);
    }
  }
}

/// The same for a `from` that is in the cache. This writes `to` in its own order.
template <class T>
void transpose_out(Matrix<T> to, Matrix<T> from, int64_t rows, int64_t columns) {
  // Non-temporal stores are slower than ordinary ones unless each fills a whole cache line.
  const auto address_bits =
      reinterpret_cast<uintptr_t>(to.data) | (to.row_stride | columns) * sizeof(T);
  const bool non_temporal = to.non_temporal && sizeof(Vec<T>) == tuning::cache_line &&
                            address_bits % tuning::cache_line == 0;
  for (int64_t top = 0; top < rows; top += section_lanes<T>) {
    const int64_t row = std::min(top, rows - section_lanes<T>);
    for (int64_t left = 0; left < columns; left += lanes<T>) {
      const int64_t column = std::min(left, columns - lanes<T>);
      const T* source = from.at(row, column);
      T* target = to.at(row, column);
      const auto square = load_transposed<T>(
          [&](int64_t lane) HWY_ATTR { return source + lane * from.column_stride; });
#pragma GCC unroll 16
      for (int64_t i = 0; i < section_lanes<T>; ++i) {
        if (!non_temporal) __builtin_prefetch(target + (i + section_lanes<T>)*to.row_stride, 1);
        store_vectors<T>(square[i], target + i * to.row_stride, non_temporal);
      }
    }
  }
}

/// Contiguous rows of `Bytes` or fewer are each copied by two moves that may overlap, which is
/// quicker than a call to memcpy.
template <int64_t Bytes, class T>
void copy_short_rows(Matrix<T> to, Matrix<T> from, int64_t rows, int64_t columns) {
  constexpr int64_t half = Bytes / 2 / sizeof(T);
  if constexpr (half > 1) {
    if (columns <= half) return copy_short_rows<Bytes / 2>(to, from, rows, columns);
  }
  for (int64_t row = 0; row < rows; ++row) {
    std::memcpy(to.at(row, 0), from.at(row, 0), Bytes / 2);
    std::memcpy(to.at(row, 0) + columns - half, from.at(row, 0) + columns - half, Bytes / 2);
  }
}

template <class T>
void copy(Matrix<T> to, Matrix<T> from, int64_t rows, int64_t columns) {
  if (std::min(rows, columns) >= lanes<T>) {
    if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride != 0) {
      return transpose_in(to, from, rows, columns);
    }
    if (to.row_stride == 1 && from.column_stride == 1) {
      return transpose_out(to.transposed(), from.transposed(), columns, rows);
    }
  }
  if (to.column_stride == 1 && from.column_stride == 1 && columns * sizeof(T) <= 128) {
    return copy_short_rows<128>(to, from, rows, columns);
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

void copy_matrix(StridedMatrix to, StridedMatrix from, int64_t rows, int64_t columns,
                 int element_bytes) {
  with_width(element_bytes, [&]<class T>(T) HWY_ATTR { copy<T>({to}, {from}, rows, columns); });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

StridedCopy strided_copier(const nan8_context& context) {
  return pick_build(context, NAN8_BUILDS_OF(copy_matrix));
}

}  // namespace nan8::cpu_backend
#endif
