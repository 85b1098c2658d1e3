/// A tensor argument that has been checked, and the checks between two of them.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>

#include "host/plan/axes.hpp"
#include "nan8/rules/format.hpp"

namespace nan8 {

/// Prints as [2, 3].
struct Shape : std::span<const int64_t> {};
std::ostream& operator<<(std::ostream& stream, Shape shape);

/// The most elements, and the widest spread of addresses, that a tensor may have. It leaves room
/// to add and multiply offsets without overflow.
inline constexpr int64_t max_elements = int64_t{1} << 56;

/// What can be known without `data` and `strides`.
struct TensorType {
  const char* name;
  DType dtype;
  rules::Format format;
  Shape shape;
  int64_t size = 1;

  TensorType(const char* name, const nan8_tensor* given);

  int rank() const { return int(shape.size()); }
};

struct Tensor : TensorType {
  void* data;
  int64_t strides[max_rank];
  int64_t lowest = 0;  ///< the offsets of the elements with the lowest and highest addresses
  int64_t highest = 0;

  Tensor(const char* name, const nan8_tensor* given);

  /// Also refuses a view in which elements repeat.
  static Tensor output(const char* name, const nan8_tensor* given);
};

void check_same_shape(const TensorType& output, const TensorType& input);

/// Refuses an overlap that is cheap to prove.
void check_disjoint(const Tensor& output, const Tensor& other);

/// The same, but `output` may be exactly `input`.
void check_disjoint_or_same(const Tensor& output, const Tensor& input);

}  // namespace nan8
