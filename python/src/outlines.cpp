#include "python/src/outlines.hpp"

#include "python/src/arguments.hpp"

namespace nan8::python {
namespace {

struct DryRun final : Adapter {
  nb::list results;

  nan8_tensor result(const Result& result) override {
    nb::list origins;
    for (const nan8_extent_origin& origin : result.origins)
      origins.append(nb::make_tuple(origin.inputs, origin.axis, origin.divisor, origin.addend,
                                    origin.multiplier));
    results.append(nb::make_tuple(result.dtype, origins,
                                  result.like >= 0 ? nb::cast(result.like) : nb::none()));
    return {};
  }

  void* workspace(size_t /*bytes*/) override { return nullptr; }
};

nan8_tensor read_outline(const char* name, nb::handle outline, Extents& extents) {
  const nb::object shape = outline[1];
  const auto rank = int32_t(nb::len(shape));
  check_rank(name, rank);
  for (int i = 0; i < rank; ++i) extents[i] = nb::cast<int64_t>(shape[i]);
  return {nullptr, nb::cast<nan8_dtype>(outline[0]), rank, extents.data(), nullptr};
}

nb::str kind_of(const Parameter& parameter) {
  const auto either = [&](const char* name) {
    return parameter.is_optional ? nb::str("optional {}").format(name) : nb::str(name);
  };
  switch (parameter.kind) {
    case Kind::array: return either("array");
    case Kind::number: return either("number");
    case Kind::choice: return either("choice");
    case Kind::dtype: return either("dtype");
    case Kind::updated_array: return nb::str("updated array");
    case Kind::integer: return nb::str("integer");
    case Kind::flag: return nb::str("flag");
    case Kind::axis: return nb::str("axis");
    case Kind::axes: return nb::str("axes");
    default: return nb::str("block");
  }
}

nb::tuple choices_of(const Parameter& parameter) {
  nb::list choices;
  for (const std::string_view choice : parameter.choices)
    choices.append(nb::str(choice.data(), choice.size()));
  return nb::tuple(choices);
}

nb::object default_of(const Parameter& parameter) {
  if (parameter.is_optional) return nb::none();
  if (parameter.kind == Kind::choice) return choices_of(parameter)[0];
  return parameter.kind == Kind::flag ? nb::cast(false) : nb::cast(0);
}

}  // namespace

Outlined::Outlined(const Operation& operation, PyObject* const* given) {
  for (size_t i = 0; i < operation.parameters.size(); ++i) {
    const Parameter& parameter = operation.parameters[i];
    if (given[i] == nullptr || (parameter.is_optional && given[i] == Py_None)) continue;
    arguments[i] = parameter.is_array() ? read_outline(parameter.name, given[i], extents_[i])
                                        : read_argument(parameter, given[i], extents_[i]);
  }
}

nb::object dry_run(const Operation& operation, PyObject* const* given) {
  DryRun adapter;
  operation.dry_run(Outlined(operation, given).arguments, adapter);
  return adapter.results;
}

void publish_signatures(nb::module_& module) {
  const nb::dict signatures;
  const nb::dict defaults;
  const nb::dict choices;
  for (const Operation& operation : operations()) {
    nb::list parameters;
    defaults[operation.name] = nb::dict();
    choices[operation.name] = nb::dict();
    for (const Parameter& parameter : operation.parameters) {
      parameters.append(nb::make_tuple(parameter.name, kind_of(parameter)));
      if (parameter.has_default) defaults[operation.name][parameter.name] = default_of(parameter);
      if (parameter.kind == Kind::choice)
        choices[operation.name][parameter.name] = choices_of(parameter);
    }
    signatures[operation.name] = nb::make_tuple(nb::tuple(parameters), operation.results.size());
  }
  module.attr("signatures") = signatures;
  module.attr("defaults") = defaults;
  module.attr("choices") = choices;
}

}  // namespace nan8::python
