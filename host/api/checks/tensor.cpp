#include "host/api/checks/tensor.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/refusal.hpp"

namespace nan8 {
namespace {

uintptr_t address(const Tensor& tensor, int64_t offset) {
  return reinterpret_cast<uintptr_t>(tensor.data) + uintptr_t(offset * tensor.format.bytes());
}

uintptr_t first_byte(const Tensor& tensor) { return address(tensor, tensor.lowest); }
uintptr_t last_byte(const Tensor& tensor) { return address(tensor, tensor.highest + 1) - 1; }

/// Whether every byte from the first to the last belongs to an element.
bool is_solid(const Tensor& tensor) {
  Axes axes;
  for (int i = 0; i < tensor.rank(); ++i) axes.push({tensor.shape[i], {tensor.strides[i]}});
  axes.sort_by(0);
  int64_t covered = 1;
  for (const Axis& axis : std::span(axes.axis, axes.rank)) {
    if (std::abs(axis.stride[0]) > covered) return false;
    covered += std::abs(axis.stride[0]) * (axis.extent - 1);
  }
  return true;
}

bool holds_an_end_of(const Tensor& outer, const Tensor& inner) {
  const auto holds = [&](uintptr_t byte) {
    return first_byte(outer) <= byte && byte <= last_byte(outer);
  };
  return (holds(first_byte(inner)) || holds(last_byte(inner))) && is_solid(outer);
}

/// Whether two views with the same strides lie a whole number of steps apart along every axis,
/// as x[1:, :4] and x[:-1, :4] do.
bool is_shifted_copy(const Tensor& a, const Tensor& b) {
  if (a.format.bytes() != b.format.bytes() || a.rank() != b.rank()) return false;
  Axes axes;
  for (int i = 0; i < a.rank(); ++i) {
    if (a.shape[i] != b.shape[i] || (a.shape[i] > 1 && a.strides[i] != b.strides[i])) return false;
    axes.push({a.shape[i], {a.strides[i]}});
  }
  axes.sort_by(0);
  int64_t distance = intptr_t(first_byte(a) - first_byte(b)) / a.format.bytes();
  for (int i = axes.rank - 1; i >= 0; --i) {
    const int64_t step = std::abs(axes.axis[i].stride[0]);
    if (step == 0) continue;
    const int64_t steps = std::min((std::abs(distance) + step / 2) / step, axes.axis[i].extent - 1);
    distance = std::abs(distance) - steps * step;
  }
  return distance == 0;
}

bool is_same_view(const Tensor& output, const Tensor& input) {
  if (output.data != input.data || output.size != input.size ||
      output.format.bytes() != input.format.bytes()) {
    return false;
  }
  const int missing = output.rank() - input.rank();
  for (int i = std::max(-missing, 0); i < input.rank(); ++i) {
    if (input.shape[i] > 1 && input.strides[i] != output.strides[i + missing]) return false;
  }
  return true;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Shape shape) {
  stream << '[';
  for (size_t i = 0; i < shape.size(); ++i) stream << (i == 0 ? "" : ", ") << shape[i];
  return stream << ']';
}

TensorType::TensorType(const char* name, const nan8_tensor* given) : name(name) {
  if (given == nullptr) refuse(NAN8_BAD_VALUE, name, " is NULL");
  dtype = DType(given->dtype);
  format = rules::format_of(dtype);
  if (format.name == nullptr) refuse(NAN8_BAD_TYPE, name, " has the unknown dtype ", given->dtype);
  if (given->rank < 0 || given->rank > max_rank) {
    refuse(NAN8_BAD_VALUE, name, " has rank ", given->rank, ", outside 0 to ", max_rank);
  }
  if (given->rank > 0 && given->shape == nullptr) {
    refuse(NAN8_BAD_VALUE, name, " has rank ", given->rank, " and a NULL shape");
  }
  shape = {{given->shape, size_t(given->rank)}};

  int64_t nonempty_size = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) refuse(NAN8_BAD_VALUE, name, " has a negative extent in its shape ", shape);
    if (__builtin_mul_overflow(nonempty_size, std::max<int64_t>(extent, 1), &nonempty_size) ||
        nonempty_size > max_elements) {
      refuse(NAN8_BAD_VALUE, name, " has shape ", shape, ", which is more than 2^56 elements");
    }
    size *= extent;
  }
}

Tensor::Tensor(const char* name, const nan8_tensor* given)
    : TensorType(name, given), data(given->data) {
  int64_t dense_stride = 1;
  for (int i = rank() - 1; i >= 0; --i) {
    // A stride that is never taken may be anything.
    const bool is_taken = given->strides != nullptr && size > 0 && shape[i] > 1;
    strides[i] = is_taken ? given->strides[i] : dense_stride;
    dense_stride *= shape[i];

    int64_t reach = 0;
    if (__builtin_mul_overflow(strides[i], std::max<int64_t>(shape[i] - 1, 0), &reach) ||
        reach > max_elements - (highest - lowest) || reach < (highest - lowest) - max_elements) {
      refuse(NAN8_BAD_VALUE, name, " has stride ", strides[i], " on axis ", i,
             ", which spreads it over more than 2^56 elements");
    }
    (reach < 0 ? lowest : highest) += reach;
  }
  if (size == 0) return;
  if (data == nullptr) refuse(NAN8_BAD_VALUE, name, " has shape ", shape, " and NULL data");
  if ((reinterpret_cast<uintptr_t>(data) & (format.bytes() - 1)) != 0) {
    refuse(NAN8_BAD_VALUE, name, " is at ", data, ", which is not aligned for ", format.name);
  }
}

Tensor Tensor::output(const char* name, const nan8_tensor* given) {
  Tensor tensor(name, given);
  bool repeats = tensor.size > tensor.highest - tensor.lowest + 1;
  for (int i = 0; i < tensor.rank(); ++i) repeats |= tensor.size > 0 && tensor.strides[i] == 0;
  if (repeats) {
    refuse(NAN8_BAD_VALUE, name, " overlaps itself: it has shape ", tensor.shape, " and strides ",
           Shape{{tensor.strides, tensor.shape.size()}});
  }
  return tensor;
}

void check_same_shape(const TensorType& output, const TensorType& input) {
  if (!std::ranges::equal(output.shape, input.shape)) {
    refuse(NAN8_BAD_VALUE, output.name, " has shape ", output.shape, ", but ", input.name, " has ",
           input.shape);
  }
}

void check_disjoint(const Tensor& output, const Tensor& other) {
  if (output.size == 0 || other.size == 0 || last_byte(output) < first_byte(other) ||
      last_byte(other) < first_byte(output)) {
    return;
  }
  if (output.data == other.data || holds_an_end_of(output, other) ||
      holds_an_end_of(other, output) || is_shifted_copy(output, other)) {
    refuse(NAN8_BAD_VALUE, output.name, " at ", output.data, " overlaps ", other.name, " at ",
           other.data);
  }
}

void check_disjoint_or_same(const Tensor& output, const Tensor& input) {
  if (!is_same_view(output, input)) check_disjoint(output, input);
}

}  // namespace nan8
