/// The types of an operation's parameters. Each holds its own description, takes its value from an
/// Argument, and converts to what nan8.h takes.
#pragma once

#include <utility>

#include "python/src/operations/call.hpp"

// A field of an option struct that isn't named is zero, which is its default.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace nan8::binding {

/// A string literal as a template argument.
template <size_t Size>
struct Text {
  char characters[Size]{};

  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Text(const char (&literal)[Size]) { std::copy_n(literal, Size, characters); }
};

/// A parameter that nan8.h takes by value. None is 0.
template <Text Name, Kind Is, class Value>
struct Plain {
  static constexpr Parameter described{Name.characters, Is};

  Value value;

  Plain(Call& /*call*/, const Argument& given)
      : value(std::holds_alternative<None>(given) ? Value{} : Value(std::get<int64_t>(given))) {}

  operator Value() const { return value; }  // NOLINT(google-explicit-constructor)
};

/// A parameter that nan8.h takes by pointer. None is null.
template <Text Name, Kind Is, class Value, bool IsOptional>
struct Pointed {
  static constexpr Parameter described{Name.characters, Is, IsOptional};

  const Value* value;

  Pointed(Call& /*call*/, const Argument& given)
      : value(IsOptional && std::holds_alternative<None>(given) ? nullptr
                                                                : &std::get<Value>(given)) {}

  operator const Value*() const { return value; }  // NOLINT(google-explicit-constructor)
  const Value* operator->() const { return value; }
};

template <Text Name>
using Array = Pointed<Name, Kind::array, nan8_tensor, false>;
template <Text Name>
using OptionalArray = Pointed<Name, Kind::array, nan8_tensor, true>;
template <Text Name>
using UpdatedArray = Pointed<Name, Kind::updated_array, nan8_tensor, true>;
template <Text Name>
using Number = Pointed<Name, Kind::number, nan8_scalar, false>;
template <Text Name>
using OptionalNumber = Pointed<Name, Kind::number, nan8_scalar, true>;
template <Text Name>
using Integer = Plain<Name, Kind::integer, int64_t>;
template <Text Name>
using Flag = Plain<Name, Kind::flag, bool>;

template <Text Name>
struct Type : Plain<Name, Kind::dtype, nan8_dtype> {
  Type(Call& call, const Argument& given) : Plain<Name, Kind::dtype, nan8_dtype>(call, given) {
    call.name_dtype(Name.characters);
  }
};

/// None is 0.
template <Text Name>
struct OptionalType : Plain<Name, Kind::dtype, nan8_dtype> {
  static constexpr Parameter described{Name.characters, Kind::dtype, true};

  using Plain<Name, Kind::dtype, nan8_dtype>::Plain;
};

/// One of some strings, which are in the order of their enum in nan8.h.
template <Text Name, Text... Choices>
struct Choice : Plain<Name, Kind::choice, int32_t> {
  static constexpr std::string_view choices[] = {Choices.characters...};
  static constexpr Parameter described{Name.characters, Kind::choice, false, false, choices};

  using Plain<Name, Kind::choice, int32_t>::Plain;
};

/// None is the enum's 0, and the strings follow.
template <Text Name, Text... Choices>
struct OptionalChoice : Choice<Name, Choices...> {
  static constexpr Parameter described{Name.characters, Kind::choice, true, false,
                                       Choice<Name, Choices...>::choices};

  OptionalChoice(Call& call, const Argument& given) : Choice<Name, Choices...>(call, given) {
    if (!std::holds_alternative<None>(given)) ++this->value;
  }
};

/// A parameter that came after its operation's release.
template <class Base>
struct Added : Base {
  static constexpr Parameter described{Base::described.name, Base::described.kind,
                                       Base::described.is_optional, true, Base::described.choices};

  using Base::Base;
};

using Overflow = Choice<"overflow", "saturate", "saturate_inf", "nan">;

using Rounding = Added<Choice<"rounding", "nearest", "stochastic">>;
using SeedValue = Added<Integer<"seed">>;
using SeedArray = Added<OptionalArray<"seed_array">>;

/// Those three as nan8.h takes them. An array, if there is one, takes the place of the value.
class Noise {
 public:
  Noise(const Rounding& rounding, const SeedValue& value, const SeedArray& array)
      : seed_{uint64_t(value.value), array}, is_stochastic_(rounding != 0) {}

  const nan8_seed* seed() const { return is_stochastic_ ? &seed_ : nullptr; }

 private:
  nan8_seed seed_;
  bool is_stochastic_;
};

template <auto Body>
struct Signature;

template <class... Parameters, void (*Body)(Call&, Parameters...)>
struct Signature<Body> {
  static constexpr Parameter parameters[] = {Parameters::described...};
  static_assert(sizeof...(Parameters) <= Operation::most_parameters);
  static_assert((int{Parameters::described.is_array()} + ...) <= Operation::most_arrays);

  static void body(Call& call, const Argument* arguments) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      Body(call, Parameters(call, arguments[I])...);
    }(std::index_sequence_for<Parameters...>());
  }
};

template <Text... Names>
inline constexpr const char* names[] = {Names.characters...};

/// Derives an Operation from the parameter types of `Body`. `Results` are named as in nan8.h.
template <auto Body, Text... Results>
constexpr Operation operation(const char* name) {
  return {name, Signature<Body>::parameters, names<Results...>, Signature<Body>::body};
}

}  // namespace nan8::binding
