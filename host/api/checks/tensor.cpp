#include "host/api/checks/tensor.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/api/checks/overlap.hpp"
#include "host/api/checks/refusal.hpp"

namespace nan8 {
namespace {

/// Whether each stride is longer than all that the later ones cover, as in any slice of a row-major
/// array. That rules out an overlap within the tensor without a search.
bool has_nested_axes(const Tensor& tensor) {
  int64_t covered = 0;
  for (int i = tensor.rank() - 1; i >= 0; --i) {
    if (tensor.shape[i] > 1 && std::abs(tensor.strides[i]) <= covered) return false;
    covered += std::abs(tensor.strides[i]) * (tensor.shape[i] - 1);
  }
  return true;
}

const char* in_words(Overlap overlap) {
  return overlap == Overlap::found ? " overlaps "
                                   : " has strides too tangled to show it apart from ";
}

/// The rare case in which two tensors' ranges of addresses meet. Out of line, it costs the usual
/// case nothing.
[[gnu::noinline]] void check_interleaved(const Tensor& output, const Tensor& other) {
  const Overlap overlap = find_overlap(output, other);
  if (overlap == Overlap::none) return;
  throw Refusal{// NOLINT(bugprone-std-exception-baseclass)
                NAN8_BAD_VALUE,
                message_of(output.name, " at ", output.data, in_words(overlap), other.name, " at ",
                           other.data),
                other.is_output ? nullptr : other.name};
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

std::ostream& operator<<(std::ostream& out, Shape shape) {
  out << '[';
  for (size_t i = 0; i < shape.size(); ++i) out << (i == 0 ? "" : ", ") << shape[i];
  return out << ']';
}

rules::Format read_format(const char* name, nan8_dtype dtype) {
  const rules::Format format = rules::format_of(DType(dtype));
  if (format.name == nullptr) refuse(NAN8_BAD_TYPE, name, " has the unknown dtype ", dtype);
  return format;
}

TensorType::TensorType(const char* name, const nan8_tensor* given, Extents extents) : name(name) {
  if (given == nullptr) refuse(NAN8_BAD_VALUE, name, " is NULL");
  dtype = DType(given->dtype);
  format = read_format(name, given->dtype);
  if (given->rank < 0 || given->rank > max_rank) {
    refuse(NAN8_BAD_VALUE, name, " has rank ", given->rank, ", outside 0 to ", max_rank);
  }
  if (given->rank > 0 && given->shape == nullptr) {
    refuse(NAN8_BAD_VALUE, name, " has rank ", given->rank, " and a NULL shape");
  }
  shape = {{given->shape, size_t(given->rank)}};

  int64_t product = 1;  // of the extents above 0, since strides are made from them all the same
  bool is_empty = false;
  for (const int64_t extent : shape) {
    if (extent > 0) {
      if (__builtin_mul_overflow(product, extent, &product) || product > max_elements) {
        refuse(NAN8_BAD_VALUE, name, " has shape ", shape, ", which is more than 2^56 elements");
      }
    } else if (extent == 0) {
      is_empty = true;
    } else if (extent != NAN8_UNKNOWN_EXTENT || extents == Extents::known) {
      refuse(NAN8_BAD_VALUE, name, " has a negative extent in its shape ", shape);
    }
  }
  size = is_empty ? 0 : product;
}

bool TensorType::has_unknown_extent() const {
  return std::ranges::find(shape, NAN8_UNKNOWN_EXTENT) != shape.end();
}

// Every call makes several of these, so the parts are inlined.
[[gnu::flatten]] Tensor::Tensor(const char* name, const nan8_tensor* given)
    : TensorType(name, given), data(given->data) {
  const int64_t* extents = shape.data();
  const int64_t* given_strides = size > 0 ? given->strides : nullptr;
  int64_t dense_stride = 1;
  int64_t spread = 0;  // from the lowest offset to the highest
  for (int i = rank() - 1; i >= 0; --i) {
    const int64_t extent = extents[i];
    // A stride that is never taken may be anything, so the row-major one stands in for it.
    const int64_t stride = given_strides != nullptr && extent > 1 ? given_strides[i] : dense_stride;
    strides[i] = stride;
    dense_stride *= extent;
    if (extent <= 1) continue;

    int64_t reach = 0;
    if (__builtin_mul_overflow(stride, extent - 1, &reach) || reach > max_elements - spread ||
        reach < spread - max_elements) {
      refuse(NAN8_BAD_VALUE, name, " has stride ", strides[i], " on axis ", i,
             ", which spreads it over more than 2^56 elements");
    }
    spread += std::abs(reach);
    if (reach < 0) lowest += reach;
  }
  highest = lowest + spread;
  if (size == 0) return;
  if (data == nullptr) refuse(NAN8_BAD_VALUE, name, " has shape ", shape, " and NULL data");
  if ((reinterpret_cast<uintptr_t>(data) & (format.bytes() - 1)) != 0) {
    refuse(NAN8_BAD_VALUE, name, " is at ", data, ", which is not aligned for ", format.name);
  }
}

Tensor Tensor::output(const char* name, const nan8_tensor* given) {
  Tensor tensor(name, given);
  tensor.is_output = true;
  if (tensor.size == 0 || has_nested_axes(tensor)) return tensor;
  if (const Overlap overlap = find_overlap_within(tensor); overlap != Overlap::none) {
    refuse(NAN8_BAD_VALUE, name, in_words(overlap), "itself: it has shape ", tensor.shape,
           " and strides ", Shape{{tensor.strides, tensor.shape.size()}});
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
  if (output.last_byte() < other.first_byte() || other.last_byte() < output.first_byte()) return;
  if (output.size > 0 && other.size > 0) check_interleaved(output, other);
}

void check_disjoint_or_same(const Tensor& output, const Tensor& input) {
  if (!is_same_view(output, input)) check_disjoint(output, input);
}

}  // namespace nan8
