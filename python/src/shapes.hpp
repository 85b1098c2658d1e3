/// The shapes of results.
#pragma once

#include <algorithm>
#include <array>

#include "python/src/errors.hpp"

namespace nan8::python {

struct Shape {
  int32_t rank = 0;
  std::array<int64_t, NAN8_MAX_RANK> extents{};

  Shape() = default;
  explicit Shape(const nan8_tensor& tensor) : rank(tensor.rank) {
    std::copy_n(tensor.shape, rank, extents.begin());
  }

  bool operator==(const Shape&) const = default;

  void push(int64_t extent) { extents[rank++] = extent; }

  nb::object tuple() const {
    nb::object tuple = nb::steal(PyTuple_New(rank));
    if (!tuple) throw nb::python_error();
    for (int i = 0; i < rank; ++i)
      PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(extents[i]).release().ptr());
    return tuple;
  }

  Shape row_major_strides() const {
    Shape strides = *this;
    uint64_t stride = 1;  // the call refuses a shape that overflows
    for (int i = rank - 1; i >= 0; --i) {
      strides.extents[i] = int64_t(stride);
      stride *= std::max<int64_t>(extents[i], 1);
    }
    return strides;
  }
};

inline bool is_row_major(const nan8_tensor& x) {
  return x.strides == nullptr ||
         std::equal(x.strides, x.strides + x.rank, Shape(x).row_major_strides().extents.begin());
}

inline Shape broadcast(const nan8_tensor& a, const nan8_tensor& b) {
  Shape shape(a.rank >= b.rank ? a : b);
  const nan8_tensor& shorter = a.rank >= b.rank ? b : a;
  for (int i = 0; i < shorter.rank; ++i) {
    int64_t& extent = shape.extents[shape.rank - shorter.rank + i];
    if (extent == 1) extent = shorter.shape[i];
    if (shorter.shape[i] != 1 && shorter.shape[i] != extent) {
      refuse(PyExc_ValueError, "shapes %S and %S don't broadcast", Shape(a).tuple().ptr(),
             Shape(b).tuple().ptr());
    }
  }
  return shape;
}

inline Shape reduced(const nan8_tensor& x, int32_t axis, bool keeps_axis) {
  Shape shape;
  for (int i = 0; i < x.rank; ++i) {
    const bool is_reduced = axis == NAN8_ALL_AXES || axis == i;
    if (!is_reduced || keeps_axis) shape.push(is_reduced ? 1 : x.shape[i]);
  }
  return shape;
}

inline Shape segmented(const nan8_tensor& x, const nan8_tensor& offsets) {
  if (offsets.rank != 1 || offsets.shape[0] == 0) {
    refuse(PyExc_ValueError, "offsets has shape %S, but should have one axis that isn't empty",
           Shape(offsets).tuple().ptr());
  }
  Shape shape;
  shape.push(offsets.shape[0] - 1);
  for (int i = 1; i < x.rank; ++i) shape.push(x.shape[i]);
  return shape;
}

inline Shape scale_shape(const nan8_tensor& x, const nan8_block* block) {
  Shape shape;
  check(nan8_scale_shape(&x, block, &shape.rank, shape.extents.data()));
  return shape;
}

}  // namespace nan8::python
