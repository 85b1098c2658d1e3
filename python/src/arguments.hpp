/// Python's spelling of the arguments that aren't arrays. Anything but the plainest is left to the
/// readers in nan8._types, which PyTorch's operators use too.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "nan8/view.hpp"

namespace nan8::python {

namespace nb = nanobind;

void import_readers();

nan8_overflow read_overflow(nb::handle given);
nan8_nan_policy read_nan(nb::handle given);
nan8_scale_rule read_scale_rule(nb::handle given);
nan8_dtype read_dtype(nb::handle given);
bool read_flag(nb::handle given);

/// From 0, or NAN8_ALL_AXES for None.
int32_t read_axis(nb::handle given, int32_t rank);

std::optional<Scalar> read_number(const char* name, nb::handle given);
std::optional<nan8_block> read_block(nb::handle given);

/// `out` for two results.
struct OutPair {
  nb::object first = nb::none();
  nb::object second = nb::none();

  explicit OutPair(nb::handle out);
};

template <class T>
const T* or_null(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

}  // namespace nan8::python
