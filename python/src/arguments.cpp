#include "python/src/arguments.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "python/src/errors.hpp"

namespace nan8::python {
namespace {

nb::handle readers;
nb::handle known_dtypes;

/// The position of `given` among `choices`, which are in the order of their enum.
int32_t read_choice(const char* name, nb::handle given,
                    std::initializer_list<std::string_view> choices) {
  std::string_view text;
  const bool is_text = nb::try_cast(given, text);
  const auto* found = std::ranges::find(choices, text);
  if (found != choices.end()) return int32_t(found - choices.begin());
  std::string listed;
  for (const std::string_view choice : choices) (listed += listed.empty() ? "" : ", ") += choice;
  refuse(is_text ? PyExc_ValueError : PyExc_TypeError, "%s is %R, but should be one of: %s", name,
         given.ptr(), listed.c_str());
}

nb::object reader(const char* name) { return readers.attr(name); }

}  // namespace

void import_readers() {
  readers = nb::module_::import_("nan8._types").release();
  known_dtypes = nb::dict().release();
}

OutPair::OutPair(nb::handle out) {
  if (out.is_none()) return;
  const nb::object pair = reader("split_out")(out);
  first = pair[0];
  second = pair[1];
}

nan8_overflow read_overflow(nb::handle given) {
  return read_choice("overflow", given, {"saturate", "saturate_inf", "nan"});
}

nan8_nan_policy read_nan(nb::handle given) {
  return read_choice("nan", given, {"propagate", "ignore", "assume_none"});
}

nan8_scale_rule read_scale_rule(nb::handle given) {
  if (given.is_none()) return NAN8_SCALE_DEFAULT;
  return NAN8_SCALE_EXACT + read_choice("scale_rule", given, {"exact", "pow2_ceil", "pow2_floor"});
}

nan8_dtype read_dtype(nb::handle given) {
  PyObject* number = PyDict_GetItemWithError(known_dtypes.ptr(), given.ptr());
  if (number != nullptr) return nan8_dtype(PyLong_AsLong(number));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  known_dtypes[given] = reader("number_of")(given);
  return read_dtype(given);
}

bool read_flag(nb::handle given) { return bool(nb::bool_(given)); }

int32_t read_axis(nb::handle given, int32_t rank) {
  if (given.is_none()) return NAN8_ALL_AXES;
  int32_t axis = 0;
  if (PyLong_CheckExact(given.ptr()) && nb::try_cast(given, axis) && -rank <= axis && axis < rank) {
    return axis < 0 ? axis + rank : axis;
  }
  return nb::cast<int32_t>(reader("read_axis")(given, rank));
}

std::optional<Scalar> read_number(const char* name, nb::handle given) {
  if (given.is_none()) return std::nullopt;
  if (PyFloat_Check(given.ptr())) return PyFloat_AS_DOUBLE(given.ptr());
  if (!PyLong_Check(given.ptr())) return read_number(name, reader("read_number")(name, given));
  if (int64_t value = 0; nb::try_cast(given, value)) return value;
  if (uint64_t value = 0; nb::try_cast(given, value)) return value;
  if (double value = 0; nb::try_cast(given, value)) return value;
  return given < nb::int_(0) ? -HUGE_VAL : HUGE_VAL;
}

std::optional<nan8_block> read_block(nb::handle given) {
  if (given.is_none()) return std::nullopt;
  std::pair<int64_t, int64_t> extents;
  if (!nb::try_cast(given, extents, false))
    extents = nb::cast<decltype(extents)>(reader("read_block")(given));
  return nan8_block{extents.first, extents.second};
}

}  // namespace nan8::python
