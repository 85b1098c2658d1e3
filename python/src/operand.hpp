/// One array of a call, from any library, as a nan8_tensor.
#pragma once

#include "python/src/errors.hpp"
#include "python/src/operations/inplace_vector.hpp"
#include "python/src/placement.hpp"

namespace nan8::python {

/// nan8._types.Formatted. The module sets it when it is imported.
inline nb::handle formatted_type;

class Operand {
 public:
  enum Role : uint8_t { input, given_output, new_output };

  Operand() {}  // NOLINT(modernize-use-equals-default): that would spend time on zeroing
  Operand(const Operand&) = delete;

  /// Borrows the array's memory. Where nan8 can't use that, because it is unaligned or big-endian,
  /// `tensor` is a copy that is staged for the call.
  void open(const char* given_name, nb::handle given, Role given_role, Placement& placement);

  /// Points `tensor` at a copy of its elements, made in `buffer` on the call's own stream.
  void move_to(const Operand& buffer, const nan8_context& context);

  /// The room that `move_to` needs.
  int64_t distinct_bytes() const;

  bool is_staged() const { return bool(unstaged_); }

  /// The caller's own memory on the host, whether or not it is staged.
  nb::object as_numpy() const;

  /// Copies a staged output to the caller's array.
  void commit() const;

  const char* name;
  Role role;
  nb::object array;
  nan8_tensor tensor;

 private:
  void stage(nb::object shared);
  Extents distinct_extents() const;

  nb::object owner_;     ///< keeps the memory of `tensor` alive, if `array` doesn't
  nb::object unstaged_;  ///< a NumPy array of the memory that `tensor` stands in for
  Extents storage_;      ///< the strides of `tensor`
};

using Operands = InplaceVector<Operand, Operation::most_arrays + Operation::most_results>;

}  // namespace nan8::python
