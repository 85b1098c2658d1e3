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

}  // namespace

int32_t read_choice(const char* name, nb::handle given, std::span<const std::string_view> choices) {
  const bool is_text = PyUnicode_Check(given.ptr());
  if (is_text) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(given.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    for (size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] == std::string_view(text, size)) return int32_t(i);
    }
  }
  std::string listed;
  for (const std::string_view choice : choices) (listed += listed.empty() ? "" : ", ") += choice;
  refuse(is_text ? PyExc_ValueError : PyExc_TypeError, "%s is %R, but should be one of: %s", name,
         given.ptr(), listed.c_str());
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

int64_t read_axis(nb::handle given) {
  if (int64_t axis = 0; read_int64(given, axis)) return axis;
  return nb::cast<int64_t>(ask_python("read_axis", given));
}

int32_t read_axes(nb::handle given, Extents& axes) {
  if (nb::len(given) > axes.size())
    refuse(PyExc_ValueError, "axis is %R, which is more axes than x has", given.ptr());
  const nb::tuple fixed(given);
  for (size_t i = 0; i < fixed.size(); ++i) axes.at(i) = read_axis(fixed[i]);
  return int32_t(fixed.size());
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

nb::object split_out(nb::handle out, int count) {
  if (PyTuple_CheckExact(out.ptr()) && PyTuple_GET_SIZE(out.ptr()) == count) return nb::borrow(out);
  return ask_python("split_out", out, count);
}

}  // namespace nan8::python
