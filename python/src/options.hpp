/// Python's spelling of policies and numbers.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "nan8/view.hpp"

namespace nan8::python {

namespace nb = nanobind;

/// The position of `given` among `choices`, which are in the order of their enum.
inline int32_t read_choice(const char* name, nb::handle given,
                           std::initializer_list<std::string_view> choices) {
  std::string_view text;
  const bool is_text = nb::try_cast(given, text);
  const auto* found = std::ranges::find(choices, text);
  if (found != choices.end()) return int32_t(found - choices.begin());
  std::string listed;
  for (const std::string_view choice : choices) (listed += listed.empty() ? "" : ", ") += choice;
  PyErr_Format(is_text ? PyExc_ValueError : PyExc_TypeError, "%s is %R, but should be one of: %s",
               name, given.ptr(), listed.c_str());
  throw nb::python_error();
}

inline nan8_overflow read_overflow(nb::handle given) {
  return read_choice("overflow", given, {"saturate", "saturate_inf", "nan"});
}

inline nan8_nan_policy read_nan(nb::handle given) {
  return read_choice("nan", given, {"propagate", "ignore", "assume_none"});
}

inline nan8_scale_rule read_scale_rule(nb::handle given) {
  if (given.is_none()) return NAN8_SCALE_DEFAULT;
  return NAN8_SCALE_EXACT + read_choice("scale_rule", given, {"exact", "pow2_ceil", "pow2_floor"});
}

/// An int, a float or None.
class Number {
 public:
  explicit Number(nb::handle given) {
    if (given.is_none()) return;
    const bool is_int = PyLong_Check(given.ptr());
    if (int64_t value = 0; is_int && nb::try_cast(given, value)) {
      scalar_ = value;
    } else if (uint64_t large = 0; is_int && nb::try_cast(given, large)) {
      scalar_ = large;
    } else if (double real = 0; nb::try_cast(given, real)) {
      scalar_ = real;
    } else {
      scalar_ = given < nb::int_(0) ? -HUGE_VAL : HUGE_VAL;
    }
  }

  const nan8_scalar* get() const { return scalar_ ? &*scalar_ : nullptr; }

 private:
  std::optional<Scalar> scalar_;
};

}  // namespace nan8::python
