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
std::ostream& operator<<(std::ostream& out, Shape shape);

/// The most elements, and the widest spread of addresses, that a tensor may have. It leaves room
/// to add and multiply offsets without overflow.
inline constexpr int64_t max_elements = int64_t{1} << 56;

/// Refuses a dtype that nan8 doesn't know.
rules::Format read_format(const char* name, nan8_dtype dtype);

enum class Extents : uint8_t { known, may_be_unknown };

/// A tensor's type and shape: what can be known without `data` and `strides`.
struct TensorType {
  const char* name;  ///< of the parameter, for messages
  DType dtype;
  rules::Format format;
  Shape shape;
  int64_t size = 1;  ///< the number of elements, with an unknown extent counted as 1

  TensorType(const char* name, const nan8_tensor* given, Extents extents = Extents::known);

  int rank() const { return int(shape.size()); }
  bool has_unknown_extent() const;
};

struct Tensor : TensorType {
  void* data;
  int64_t strides[max_rank];
  int64_t lowest = 0;  ///< the offsets of the elements with the lowest and highest addresses
  int64_t highest = 0;
  bool is_output = false;

  Tensor(const char* name, const nan8_tensor* given);

  /// Also refuses a view in which two elements have one address.
  static Tensor output(const char* name, const nan8_tensor* given);

  uintptr_t first_byte() const { return uintptr_t(data) + uintptr_t(lowest * format.bytes()); }
  uintptr_t last_byte() const {
    return uintptr_t(data) + uintptr_t((highest + 1) * format.bytes()) - 1;
  }
};

void check_same_shape(const TensorType& output, const TensorType& input);

/// Refuses two tensors unless it can prove that they share no byte.
void check_disjoint(const Tensor& output, const Tensor& other);

/// The same, but `output` may be exactly `input`, which must broadcast to it.
void check_disjoint_or_same(const Tensor& output, const Tensor& input);

}  // namespace nan8
