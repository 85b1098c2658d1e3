/// The types of an operation's parameters. Each has a `name` and a `kind`, from which frameworks
/// get the operation's signature. It reads itself from Python's argument, and converts to what
/// nan8.h takes.
#pragma once

#include <optional>

#include "python/src/arguments.hpp"
#include "python/src/call.hpp"

namespace nan8::python {

/// A string literal as a template argument.
template <size_t Size>
struct Text {
  char characters[Size]{};

  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Text(const char (&literal)[Size]) { std::copy_n(literal, Size, characters); }
};

template <Text Name, Text Kind, class Value>
struct Parameter {
  static constexpr const char* name = Name.characters;
  static constexpr const char* kind = Kind.characters;
  static constexpr bool is_array = std::is_same_v<Value, const nan8_tensor*>;

  Value value;

  operator Value() const { return value; }  // NOLINT(google-explicit-constructor)
};

/// A parameter that nan8.h takes by pointer, with null for Python's None.
template <Text Name, Text Kind, class Value>
struct Pointed : Parameter<Name, Kind, std::optional<Value>> {
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator const Value*() const { return this->value ? &*this->value : nullptr; }
};

template <Text Name>
struct Array : Parameter<Name, "array", const nan8_tensor*> {
  Array(Call& call, nb::handle given) { this->value = call.input(this->name, given); }
};

template <Text Name>
struct OptionalArray : Parameter<Name, "optional array", const nan8_tensor*> {
  OptionalArray(Call& call, nb::handle given) {
    if (given.is_none()) call.skip_input();
    this->value = given.is_none() ? nullptr : call.input(this->name, given);
  }
};

struct Scales : Parameter<"scale", "array", const nan8_tensor*> {
  Scales(Call& call, nb::handle given) { value = call.scale_input(name, given); }
};

template <Text Name>
struct Type : Parameter<Name, "dtype", nan8_dtype> {
  Type(Call& call, nb::handle given) {
    this->value = read_dtype(this->name, given);
    call.name_dtype(this->name);
  }
};

struct ScaleType : Parameter<"scale_dtype", "dtype", nan8_dtype> {
  ScaleType(Call& call, nb::handle given) {
    value = read_dtype(name, given);
    if (value != NAN8_UINT8) return;
    value = NAN8_FLOAT8_E8M0FNU;
    call.store_e8m0_as_uint8();
  }
};

template <Text Name>
struct Number : Pointed<Name, "number", nan8_scalar> {
  Number(Call& /*call*/, nb::handle given) { this->value = read_number(this->name, given); }
};

template <Text Name>
struct OptionalNumber : Pointed<Name, "optional number", nan8_scalar> {
  OptionalNumber(Call& /*call*/, nb::handle given) {
    if (!given.is_none()) this->value = read_number(this->name, given);
  }
};

template <Text Name>
struct Flag : Parameter<Name, "flag", bool> {
  Flag(Call& /*call*/, nb::handle given) { this->value = read_flag(given); }
};

/// One of some strings, which are in the order of their enum in nan8.h.
template <Text Name, Text... Choices>
struct Choice : Parameter<Name, "choice", int32_t> {
  Choice(Call& /*call*/, nb::handle given) {
    static constexpr std::string_view choices[] = {Choices.characters...};
    this->value = read_choice(this->name, given, choices);
  }
};

/// None is the enum's 0, and the strings follow.
template <Text Name, Text... Choices>
struct OptionalChoice : Parameter<Name, "optional choice", int32_t> {
  OptionalChoice(Call& call, nb::handle given) {
    this->value = given.is_none() ? 0 : 1 + Choice<Name, Choices...>(call, given);
  }
};

struct Block : Pointed<"block", "block", nan8_block> {
  Block(Call& /*call*/, nb::handle given) {
    if (!given.is_none()) value = read_block(given);
  }
};

/// One axis, or None for all.
struct Axis : Pointed<"axis", "axis", int64_t> {
  Axis(Call& /*call*/, nb::handle given) {
    if (!given.is_none()) value = read_axis(given);
  }

  /// For after nan8_describe has found it in range.
  int32_t narrowed() const { return value ? int32_t(*value) : NAN8_ALL_AXES; }
};

struct Axes : Parameter<"axis", "axes", Extents> {
  int32_t count;

  Axes(Call& /*call*/, nb::handle given) : count(read_axes(given, value)) {}
};

/// The caller's `out`, for results with these names in nan8.h.
template <Text... Names>
class Out {
 public:
  static constexpr int count = sizeof...(Names);
  using Tensors = std::array<const nan8_tensor*, count>;

  Out(Call& call, nb::handle given)
      : call_(call),
        given_(count == 1 || given.is_none() ? nb::borrow(given) : split_out(given, count)) {}

  /// Checks the caller's arrays against nan8_describe, and allocates the missing ones. New array k
  /// has the order in memory of the input `like[k]`, or is row-major. An operation that returns
  /// fewer results than are described, as argmax may, returns the last ones.
  Tensors prepare(nan8_operation operation, const nan8_describe_options& options,
                  const Tensors& like = {}) const {
    static constexpr const char* names[] = {Names.characters...};
    nan8_result described[count + 1];
    const nan8_result* first = described + call_.describe(operation, options, described) - count;
    Tensors tensors;
    for (int k = 0; k < count; ++k) {
      const bool is_split = count > 1 && !given_.is_none();
      const nb::handle given = is_split ? PyTuple_GET_ITEM(given_.ptr(), k) : given_.ptr();
      tensors[k] = call_.output({names[k], given, like[k]}, first[k]);
    }
    return tensors;
  }

 private:
  Call& call_;
  nb::object given_;
};

}  // namespace nan8::python
