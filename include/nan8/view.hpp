/// Typed arguments for the C++ API.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <initializer_list>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>

#include "nan8/nan8.h"
#include "nan8/types.hpp"

namespace nan8 {

class Error : public std::runtime_error {
 public:
  Error(nan8_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  nan8_status status() const { return status_; }

 private:
  nan8_status status_;
};

/// A shape, strides in elements, or a list of axes.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> dims) : Dims(std::span(dims.begin(), dims.size())) {}

  template <std::convertible_to<std::span<const int64_t>> Range>
  Dims(const Range& dims) : rank_(int32_t(std::size(dims))) {
    if (rank_ > NAN8_MAX_RANK) {
      throw Error(NAN8_BAD_VALUE, "nan8::Dims: rank " + std::to_string(rank_) + " is above " +
                                      std::to_string(NAN8_MAX_RANK));
    }
    std::copy_n(std::data(dims), rank_, dims_.begin());
  }

  int32_t rank() const { return rank_; }
  const int64_t* data() const { return dims_.data(); }

  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + rank_; }

  int64_t product() const {
    uint64_t product = 1;  // the call refuses a shape that overflows
    for (const int64_t extent : *this) product *= uint64_t(extent);
    return int64_t(product);
  }

 private:
  std::array<int64_t, NAN8_MAX_RANK> dims_{};
  int32_t rank_ = 0;
};

template <class Range, class Void>
concept ElementsFor = requires(Range& range) {
  requires Element<std::remove_pointer_t<decltype(std::data(range))>>;
  { std::data(range) } -> std::convertible_to<Void*>;
};

/// A tensor argument. It converts from a vector, array or span, from `{range, shape}`, from
/// `{pointer, shape}` or `{pointer, shape, strides}`, and from untyped memory with a dtype.
template <class Void>
class View {
 public:
  View(Void* data, DType dtype, Dims shape, Dims strides = {})
      : data_(data), dtype_(dtype), shape_(shape), strides_(strides) {
    if (strides.rank() != 0 && strides.rank() != shape.rank()) {
      throw Error(NAN8_BAD_VALUE, "nan8::View: " + std::to_string(strides.rank()) +
                                      " strides for a shape of rank " +
                                      std::to_string(shape.rank()));
    }
  }

  template <class Pointer>
    requires std::is_pointer_v<Pointer> && Element<std::remove_pointer_t<Pointer>> &&
             std::convertible_to<Pointer, Void*>
  View(const Pointer& data, Dims shape, Dims strides = {})
      : View(data, dtype_of<std::remove_const_t<std::remove_pointer_t<Pointer>>>, shape, strides) {}

  template <ElementsFor<Void> Range>
  View(Range&& elements, Dims shape) : View(std::data(elements), shape) {
    if (shape.product() != std::ssize(elements)) {
      throw Error(NAN8_BAD_VALUE, "nan8::View: a shape of " + std::to_string(shape.product()) +
                                      " elements for a range of " +
                                      std::to_string(std::size(elements)));
    }
  }

  template <ElementsFor<Void> Range>
  View(Range&& elements) : View(std::data(elements), Dims{std::ssize(elements)}) {}

  /// The C form, which points into this view.
  nan8_tensor tensor() const {
    return {const_cast<void*>(data_), nan8_dtype(dtype_), shape_.rank(), shape_.data(),
            strides_.rank() == 0 ? nullptr : strides_.data()};
  }

 private:
  Void* data_;
  DType dtype_;
  Dims shape_;
  Dims strides_;
};

using Input = View<const void>;
using Output = View<void>;

/// A scalar operand: any C++ number, kept exactly.
struct Scalar : nan8_scalar {
  constexpr Scalar(double x) : nan8_scalar{NAN8_FLOAT64, {.float64 = x}} {}
  template <std::signed_integral T>
  constexpr Scalar(T x) : nan8_scalar{NAN8_INT64, {.int64 = x}} {}
  template <std::unsigned_integral T>
  constexpr Scalar(T x) : nan8_scalar{NAN8_UINT64, {.uint64 = x}} {}
};

}  // namespace nan8
