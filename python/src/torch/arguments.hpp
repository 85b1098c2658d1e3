/// How an operation's parameters appear in PyTorch's schemas, and on its stack.
///
/// The stable ABI has no `Scalar`, and in 2.10 not every `ScalarType`. So a dtype travels as its
/// name, and a number as a `float`. A number that a `float` can't hold, or that a compiled graph
/// computes, travels as a 0-d tensor in a further parameter at the end:
///
///     maximum_scalar(Tensor a, float? b, str? nan, Tensor? b_tensor=None) -> Tensor
///
/// PyTorch copies a string twice on its way here, so None stands for the first choice.
#pragma once

#include <string>

#include "python/src/operations/inplace_vector.hpp"
#include "python/src/operations/operation.hpp"
#include "python/src/torch/tensors.hpp"

namespace nan8::pytorch {

/// What stands between the brackets of the operation's schema. Only with `updates` does it admit
/// that an updated array is written.
std::string schema_of_parameters(const binding::Operation& operation, bool updates);

/// Takes over an optional tensor from the stack. It is null for None.
Tensor take_optional_tensor(StableIValue value);

class Arguments {
 public:
  /// Takes over everything on the stack, so that a refusal leaks nothing.
  Arguments(const binding::Operation& operation, const StableIValue* stack);

  /// The device of the first tensor.
  Device device() const { return device_; }

  /// Checks the arguments, and gives them as the operation takes them.
  const binding::Argument* read();

  /// The `input`th of the arrays, if it isn't row-major, and else null.
  AtenTensorHandle unless_row_major(int input) const;

 private:
  /// One parameter's share of the stack.
  struct Taken {
    bool is_none = false;
    StableIValue bits = 0;
    Tensor tensor;
    String text;
    List list;
  };

  binding::Argument read(const binding::Parameter& parameter, Taken& taken);
  binding::Shape read_list(const char* name, const List& list);

  std::span<const binding::Parameter> parameters_;
  binding::InplaceVector<Taken, binding::Operation::most_parameters> taken_;
  binding::InplaceVector<binding::Argument, binding::Operation::most_parameters> arguments_;
  binding::Extents list_;  ///< no operation has two lists
  Device device_;
};

}  // namespace nan8::pytorch
