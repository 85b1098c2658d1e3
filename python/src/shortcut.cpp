#include "python/src/shortcut.hpp"

#include <structmember.h>

#include <vector>

#include "python/src/call.hpp"
#include "python/src/numpy_arrays.hpp"

namespace nan8::python {
namespace {

constexpr int most_names = 24;

/// One operation that may serve the public function, whose parameters are counted in their order.
struct Route {
  const Operation* operation;
  std::vector<int> sources;  ///< the public parameter for each of the operation's; -1 for none
  std::vector<std::pair<int, nb::object>> required;  ///< what each of the others has to be
};

struct Plan {
  nb::object function;
  std::vector<nb::object> names;     ///< interned, as the keywords in a call are
  std::vector<nb::object> defaults;  ///< null where there is none
  Py_ssize_t positional;             ///< how many parameters may be given by position
  int out;                           ///< where `out` is among them; -1 for nowhere
  bool promotes;                     ///< whether operands of two types need a common one
  std::vector<Route> routes;
};

struct Shortcut {
  PyObject base;
  vectorcallfunc enter;
  PyObject* attributes;
  PyObject* weak_references;  ///< jax.jit keeps one
  const Plan* plan;
};

/// Finds each parameter's value. Python's function gets a call that this fails for, and says why.
bool bind(const Plan& plan, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords,
          PyObject** values) {
  const Py_ssize_t total = std::ssize(plan.names);
  if (count > plan.positional) return false;
  for (Py_ssize_t i = 0; i < total; ++i)
    values[i] = i < count ? arguments[i] : plan.defaults[i].ptr();
  for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
    Py_ssize_t i = count;
    while (i < total && plan.names[i].ptr() != PyTuple_GET_ITEM(keywords, k)) ++i;
    if (i == total) return false;
    values[i] = arguments[count + k];
  }
  return std::find(values + count, values + plan.positional, nullptr) == values + plan.positional;
}

/// Whether the public function would hand `value` to the operation as it is.
bool is_plain(const Parameter& parameter, PyObject* value, PyObject* first, bool promotes) {
  if (value == Py_None) return parameter.is_optional;
  switch (parameter.kind) {
    case Kind::array:
      if (!numpy::is_plain_array(value)) return false;
      // Beside another array, a 0-d one may count as a number.
      return value == first ||
             (numpy::rank_of(value) > 0 && (!promotes || numpy::have_one_type(value, first)));
    case Kind::number:
      if (PyFloat_CheckExact(value)) return !promotes || numpy::holds_floats(first);
      return PyLong_CheckExact(value) && (!promotes || !numpy::holds_bools(first));
    case Kind::axis: return PyLong_CheckExact(value);
    default: return true;
  }
}

bool is_plain_out(PyObject* out) {
  if (out == Py_None || numpy::is_plain_array(out)) return true;
  return PyTuple_CheckExact(out) && PyTuple_GET_SIZE(out) == 2 &&
         numpy::is_plain_array(PyTuple_GET_ITEM(out, 0)) &&
         numpy::is_plain_array(PyTuple_GET_ITEM(out, 1));
}

/// The same for a delegate, which takes only one array, and values that need no reading.
bool is_plain_for_delegate(const Parameter& parameter, PyObject* value, PyObject* first,
                           bool /*promotes*/) {
  if (value == Py_None) return parameter.is_optional;
  switch (parameter.kind) {
    case Kind::array: return value == first;
    case Kind::axis:
    case Kind::integer: return PyLong_CheckExact(value);
    case Kind::flag: return PyBool_Check(value);
    case Kind::choice:
    case Kind::dtype: return PyUnicode_CheckExact(value);
    default: return false;
  }
}

/// Fills `given` with the operation's arguments, if it can serve the call.
template <auto IsPlain = is_plain>
bool follow(const Route& route, bool promotes, PyObject* const* values, PyObject** given) {
  for (const auto& [position, value] : route.required) {
    if (values[position] != value.ptr()) return false;
  }
  for (size_t i = 0; i < route.sources.size(); ++i) {
    given[i] = route.sources[i] >= 0 ? values[route.sources[i]] : nullptr;
    if (given[i] == nullptr) continue;
    if (!IsPlain(route.operation->parameters[i], given[i], values[0], promotes)) return false;
  }
  return true;
}

/// Maps another library's type of array to a tuple with a function for each operation. That takes
/// the arguments up to the first that is left out, and may return NotImplemented.
nb::handle delegates;

/// Gives the result, null after an exception, or a borrowed NotImplemented.
PyObject* delegate(const Plan& plan, PyObject* functions, PyObject* const* values) {
  if (plan.out >= 0 && values[plan.out] != Py_None) return Py_NotImplemented;
  PyObject* given[Operation::most_parameters];
  for (const Route& route : plan.routes) {
    if (!follow<is_plain_for_delegate>(route, plan.promotes, values, given)) continue;
    PyObject* function = PyTuple_GET_ITEM(functions, route.operation - operations().data());
    const auto count = std::find(given, given + route.sources.size(), nullptr) - given;
    PyObject* result = PyObject_Vectorcall(function, given, count, nullptr);
    if (result == Py_NotImplemented) Py_DECREF(result);
    return result;
  }
  return Py_NotImplemented;
}

PyObject* enter(PyObject* self, PyObject* const* arguments, size_t flags, PyObject* keywords) {
  const Plan& plan = *reinterpret_cast<Shortcut*>(self)->plan;
  const Py_ssize_t count = PyVectorcall_NARGS(flags);
  PyObject* values[most_names];
  if (count > 0 && numpy::is_plain_array(arguments[0]) &&
      bind(plan, arguments, count, keywords, values)) {
    PyObject* out = plan.out >= 0 ? values[plan.out] : Py_None;
    PyObject* given[Operation::most_parameters];
    for (const Route& route : plan.routes) {
      if (!is_plain_out(out) || !follow(route, plan.promotes, values, given)) continue;
      try {
        return call(*route.operation, {}, out, given).release().ptr();
      } catch (const std::exception&) {
        raise_in_python();
        return nullptr;
      }
    }
  } else if (count > 0) {
    PyObject* functions = PyDict_GetItem(delegates.ptr(), nb::handle(arguments[0]).type().ptr());
    if (functions != nullptr && bind(plan, arguments, count, keywords, values)) {
      if (PyObject* result = delegate(plan, functions, values); result != Py_NotImplemented)
        return result;
    }
  }
  return PyObject_Vectorcall(plan.function.ptr(), arguments, flags, keywords);
}

/// Reads `(operation, sources, {position: value})`.
Route read_route(nb::handle given) {
  const std::string_view name = nb::cast<const char*>(given[0]);
  Route route{&*std::ranges::find(operations(), name, &Operation::name), {}, {}};
  for (const nb::handle source : given[1]) route.sources.push_back(nb::cast<int>(source));
  for (const auto [position, value] : nb::cast<nb::dict>(given[2]))
    route.required.emplace_back(nb::cast<int>(position), nb::borrow(value));
  return route;
}

/// `defaults` maps the function's parameters, in order, to their defaults or to `...`.
nb::object make_shortcut(nb::handle type, nb::object function, const nb::dict& defaults,
                         Py_ssize_t positional, bool promotes, const nb::list& routes) {
  if (defaults.size() > most_names) refuse(PyExc_ValueError, "a function has too many parameters");
  auto* plan = new Plan{std::move(function), {}, {}, positional, -1, promotes, {}};  // never freed
  for (const auto [name, value] : defaults) {
    if (name.equal(nb::str("out"))) plan->out = int(plan->names.size());
    plan->names.push_back(nb::borrow(name));
    plan->defaults.push_back(value.is(Py_Ellipsis) ? nb::object() : nb::borrow(value));
  }
  for (const nb::handle route : routes) plan->routes.push_back(read_route(route));

  nb::object made = checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  reinterpret_cast<Shortcut*>(made.ptr())->enter = enter;
  reinterpret_cast<Shortcut*>(made.ptr())->plan = plan;
  return made;
}

// Setting `__call__` in the ordinary way would send the interpreter's calls through it too.
nb::object make_type(const nb::dict& methods) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, enter), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Shortcut, weak_references), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {}};
  PyType_Spec spec{
      "nan8.function", sizeof(Shortcut), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  nb::object made = checked(PyType_FromSpec(&spec));
  auto* type = reinterpret_cast<PyTypeObject*>(made.ptr());
  for (const auto [name, method] : methods) {
    if (name.equal(nb::str("__call__"))) {
      nb::borrow<nb::dict>(type->tp_dict)[name] = method;
    } else {
      nb::setattr(made, name, method);
    }
  }
  PyType_Modified(type);
  return made;
}

}  // namespace

void publish_shortcut(nb::module_& module) {
  module.def("shortcut_type", make_type);
  module.def("shortcut", make_shortcut);
  module.attr("delegates") = delegates = nb::dict().release();
}

}  // namespace nan8::python
