/// The operations, as Python functions and as signatures for frameworks to register.
#pragma once

#include <span>
#include <tuple>

#include "python/src/parameters.hpp"

namespace nan8::python {

struct Operation {
  /// Takes the caller's `out`, and then the parameters in order. Its `self` is a tuple of the three
  /// Hooks, or None for a dry run.
  PyMethodDef method;

  /// Gives `(((name, kind), ...), number of results)`.
  nb::object (*signature)();
};

std::span<Operation> operations();

/// Sets Python's exception from the C++ one that is being handled.
void raise_in_python() noexcept;

/// Derives an Operation from the parameter types of `Body`.
template <auto Body>
struct Bind;

template <class Outs, class... Parameters, void (*Body)(Call&, const Outs&, Parameters...)>
struct Bind<Body> {
  static constexpr int arrays = (int{Parameters::is_array} + ...);
  static_assert(arrays <= Call::most_inputs);

  template <size_t... I>
  static nb::object run(const Hooks* hooks, PyObject* const* arguments, std::index_sequence<I...>) {
    Operand room[arrays + Outs::count];
    Call call(hooks, room);
    return sleeping_at_exit([&] {
      const Outs out(call, arguments[0]);
      // Braces evaluate from left to right, which a function's arguments need not.
      const std::tuple<Parameters...> read{Parameters(call, arguments[1 + I])...};
      std::apply([&](const Parameters&... parameters) { Body(call, out, parameters...); }, read);
      return call.results();
    });
  }

  static PyObject* enter(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
    constexpr std::index_sequence_for<Parameters...> each;
    try {
      if (count != 1 + sizeof...(Parameters))
        refuse(PyExc_TypeError, "expected out and %zu more arguments", sizeof...(Parameters));
      if (self == Py_None) return run(nullptr, arguments, each).release().ptr();
      const Hooks hooks{PyTuple_GET_ITEM(self, 0), PyTuple_GET_ITEM(self, 1),
                        PyTuple_GET_ITEM(self, 2)};
      return run(&hooks, arguments, each).release().ptr();
    } catch (const std::exception&) {
      raise_in_python();
      return nullptr;
    }
  }

  static nb::object signature() {
    return nb::make_tuple(nb::make_tuple(nb::make_tuple(Parameters::name, Parameters::kind)...),
                          Outs::count);
  }

  static Operation as(const char* name) {
    const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter));
    return {{name, function, METH_FASTCALL, nullptr}, signature};
  }
};

}  // namespace nan8::python
