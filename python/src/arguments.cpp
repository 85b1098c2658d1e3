#include "python/src/arguments.hpp"

#include <cmath>
#include <string>

namespace nan8::python {
namespace {

template <class... Arguments>
nb::object ask_python(const char* reader, const Arguments&... arguments) {
  return invoke("nan8._arguments", reader, arguments...);
}

bool read_int64(nb::handle given, int64_t& value) {
  return PyLong_CheckExact(given.ptr()) && nb::try_cast(given, value);
}

int64_t read_choice(const Parameter& parameter, nb::handle given) {
  if (!PyUnicode_Check(given.ptr())) {
    refuse(PyExc_TypeError, "%s is %R, but should be one of: %s", parameter.name, given.ptr(),
           parameter.listed_choices().c_str());
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(given.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return parameter.position_of({text, size_t(size)});
}

nan8_dtype read_dtype(const char* name, nb::handle given) {
  static const nb::handle known = nb::dict().release();
  if (PyObject* number = PyDict_GetItemWithError(known.ptr(), given.ptr()))
    return nan8_dtype(PyLong_AsLong(number));
  const bool is_hashable = PyErr_Occurred() == nullptr;
  PyErr_Clear();
  const nb::object number = ask_python("read_dtype", name, given);
  if (is_hashable) known[given] = number;
  return nb::cast<nan8_dtype>(number);
}

bool read_flag(nb::handle given) {
  const int truth = PyObject_IsTrue(given.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

int64_t read_integer(const char* name, nb::handle given) {
  if (int64_t value = 0; read_int64(given, value)) return value;
  return nb::cast<int64_t>(ask_python("read_integer", name, given));
}

Shape read_axes(nb::handle given, Extents& axes) {
  if (nb::len(given) > axes.size())
    refuse(PyExc_ValueError, "axis is %R, which is more axes than x has", given.ptr());
  const nb::tuple fixed(given);
  for (size_t i = 0; i < fixed.size(); ++i) axes.at(i) = read_integer("axis", fixed[i]);
  return {axes.data(), fixed.size()};
}

Scalar read_number(const char* name, nb::handle given) {
  if (PyFloat_Check(given.ptr())) return PyFloat_AS_DOUBLE(given.ptr());
  if (!PyLong_Check(given.ptr())) return read_number(name, ask_python("read_number", name, given));
  if (int64_t value = 0; nb::try_cast(given, value)) return value;
  if (uint64_t value = 0; nb::try_cast(given, value)) return value;
  if (double value = 0; nb::try_cast(given, value)) return value;
  return given < nb::int_(0) ? -HUGE_VAL : HUGE_VAL;
}

nan8_block read_block(nb::handle given) {
  nan8_block block{};
  if (PyTuple_CheckExact(given.ptr()) && PyTuple_GET_SIZE(given.ptr()) == 2 &&
      read_int64(PyTuple_GET_ITEM(given.ptr(), 0), block.rows) &&
      read_int64(PyTuple_GET_ITEM(given.ptr(), 1), block.columns)) {
    return block;
  }
  const nb::object pair = ask_python("read_block", given);
  return {nb::cast<int64_t>(pair[0]), nb::cast<int64_t>(pair[1])};
}

}  // namespace

Argument read_argument(const Parameter& parameter, nb::handle given, Extents& axes) {
  if (parameter.is_optional && given.is_none()) return {};
  switch (parameter.kind) {
    case Kind::number: return nan8_scalar(read_number(parameter.name, given));
    case Kind::flag: return int64_t{read_flag(given)};
    case Kind::choice: return read_choice(parameter, given);
    case Kind::dtype: return int64_t{read_dtype(parameter.name, given)};
    case Kind::axes: return read_axes(given, axes);
    case Kind::block: return read_block(given);
    default: return read_integer(parameter.name, given);
  }
}

nb::object split_out(nb::handle out, int count) {
  if (PyTuple_CheckExact(out.ptr()) && PyTuple_GET_SIZE(out.ptr()) == count) return nb::borrow(out);
  return ask_python("split_out", out, count);
}

}  // namespace nan8::python
