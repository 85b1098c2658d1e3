/// One array of a call, from any library, as a nan8_tensor.
#pragma once

#include <memory>

#include "python/src/errors.hpp"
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

/// A call's operands. It makes only as many as a call has, since a small call would notice the
/// others.
class Operands {
 public:
  Operands() {}  // NOLINT(modernize-use-equals-default): a union's would be deleted
  Operands(const Operands&) = delete;
  ~Operands() { std::destroy_n(room_, size_); }

  Operand& add() { return *new (&room_[size_++]) Operand; }

  int size() const { return size_; }
  const Operand& operator[](int i) const { return room_[i]; }
  Operand* begin() { return room_; }
  Operand* end() { return room_ + size_; }
  const Operand* begin() const { return room_; }
  const Operand* end() const { return room_ + size_; }

 private:
  int size_ = 0;
  union {
    Operand room_[Operation::most_arrays + Operation::most_results];
  };
};

}  // namespace nan8::python
