#include "python/src/torch/arguments.hpp"

#include <bit>
#include <cmath>

#include "nan8/rules/format.hpp"

namespace nan8::pytorch {
namespace {

using binding::Argument;
using binding::Kind;
using binding::Parameter;

bool is_array(const Parameter& parameter) {
  return parameter.kind == Kind::array || parameter.kind == Kind::updated_array;
}

bool may_be_none(const Parameter& parameter) {
  return parameter.is_optional || parameter.kind == Kind::number || parameter.kind == Kind::choice;
}

const char* schema_type(Kind kind, bool updates) {
  switch (kind) {
    case Kind::array: return "Tensor";
    case Kind::updated_array: return updates ? "Tensor(a!)" : "Tensor";
    case Kind::number: return "float";
    case Kind::integer: return "SymInt";
    case Kind::flag: return "bool";
    case Kind::choice:
    case Kind::dtype: return "str";
    case Kind::axis: return "int";
    case Kind::axes:
    case Kind::block: return "int[]";
  }
  return nullptr;
}

StableIValue take_boxed(StableIValue optional) {
  return *std::unique_ptr<StableIValue>(std::bit_cast<StableIValue*>(optional));
}

int64_t read_dtype(const char* name, std::string_view text) {
  for (nan8_dtype dtype = 1; const char* known = rules::format_of(DType(dtype)).name; ++dtype) {
    if (text == known) return dtype;
  }
  throw Error(NAN8_BAD_TYPE,
              std::string(name) + " is '" + std::string(text) + "', which nan8 doesn't support");
}

/// A whole number becomes an integer again, so that messages show 100000 and not 1e+05.
nan8_scalar read_number(double value) {
  const bool is_whole = value != 0 && std::abs(value) <= 0x1p53 && value == std::trunc(value);
  if (is_whole) return {NAN8_INT64, {.int64 = int64_t(value)}};
  return {NAN8_FLOAT64, {.float64 = value}};
}

}  // namespace

std::string schema_of_parameters(const binding::Operation& operation, bool updates) {
  std::string listed;
  std::string numbers;
  for (const Parameter& parameter : operation.parameters) {
    listed.append(listed.empty() ? "" : ", ").append(schema_type(parameter.kind, updates));
    listed.append(may_be_none(parameter) ? "? " : " ").append(parameter.name);
    if (parameter.kind == Kind::number)
      numbers.append(", Tensor? ").append(parameter.name).append("_tensor=None");
  }
  return listed + numbers;
}

Tensor take_optional_tensor(StableIValue value) {
  return Tensor(value == 0 ? nullptr : std::bit_cast<AtenTensorHandle>(take_boxed(value)));
}

Arguments::Arguments(const binding::Operation& operation, const StableIValue* stack)
    : parameters_(operation.parameters) {
  const StableIValue* numbers = stack + parameters_.size();
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Parameter& parameter = parameters_[i];
    Taken& taken = taken_.add();
    if (parameter.kind == Kind::number) taken.tensor = take_optional_tensor(*numbers++);
    taken.is_none = may_be_none(parameter) && stack[i] == 0;
    if (taken.is_none) continue;
    taken.bits = may_be_none(parameter) ? take_boxed(stack[i]) : stack[i];
    if (is_array(parameter)) {
      taken.tensor.reset(std::bit_cast<AtenTensorHandle>(taken.bits));
    } else if (parameter.kind == Kind::choice || parameter.kind == Kind::dtype) {
      taken.text.reset(std::bit_cast<StringHandle>(taken.bits));
    } else if (parameter.kind == Kind::axes || parameter.kind == Kind::block) {
      taken.list.reset(std::bit_cast<StableListHandle>(taken.bits));
    }
  }
  device_ = device_of(taken_[0].tensor);
}

const Argument* Arguments::read() {
  for (size_t i = 0; i < parameters_.size(); ++i)
    arguments_.add([&] { return read(parameters_[i], taken_[i]); });
  return arguments_.begin();
}

Argument Arguments::read(const Parameter& parameter, Taken& taken) {
  const char* name = parameter.name;
  if (taken.is_none && !taken.tensor) {
    if (parameter.is_optional) return binding::None{};
    if (parameter.kind == Kind::choice) return int64_t{0};
    throw Error(NAN8_BAD_TYPE, std::string(name) + " should be a number, not None");
  }
  if (is_array(parameter) && &taken != taken_.begin())
    check_device(name, taken.tensor, parameters_[0].name, device_);
  const auto text = [&] { return ask<const char*>(torch_string_c_str, taken.text.get()); };

  switch (parameter.kind) {
    case Kind::array: return view_to_read(name, taken.tensor);
    case Kind::updated_array: return view_to_write(name, taken.tensor);
    case Kind::number:
      return taken.tensor ? value_of(name, taken.tensor)
                          : read_number(std::bit_cast<double>(taken.bits));
    case Kind::integer:
    case Kind::flag:
    case Kind::axis: return int64_t(taken.bits);
    case Kind::choice: return parameter.position_of(text());
    case Kind::dtype: return read_dtype(name, text());
    case Kind::axes: return read_list(name, taken.list);
    case Kind::block:
      if (const auto pair = read_list(name, taken.list); pair.size() == 2)
        return nan8_block{pair[0], pair[1]};
      throw Error(NAN8_BAD_TYPE, "block should be (rows, columns) or None");
  }
  return binding::None{};
}

binding::Shape Arguments::read_list(const char* name, const List& list) {
  const auto size = ask<size_t>(torch_list_size, list.get());
  if (size > list_.size())
    throw Error(NAN8_BAD_VALUE, std::string(name) + " names more axes than x has");
  for (size_t i = 0; i < size; ++i)
    list_[i] = int64_t(ask<StableIValue>(torch_list_get_item, list.get(), i));
  return {list_.data(), size};
}

AtenTensorHandle Arguments::unless_row_major(int input) const {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (!is_array(parameters_[i]) || input-- != 0) continue;
    const bool is_plain = binding::is_row_major(std::get<nan8_tensor>(arguments_[i]));
    return is_plain ? nullptr : taken_[i].tensor.get();
  }
  return nullptr;
}

}  // namespace nan8::pytorch
