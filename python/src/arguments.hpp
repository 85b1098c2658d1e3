/// Reads the arguments that aren't arrays. These functions handle the plainest spellings, and leave
/// the rest to nan8._arguments, which PyTorch's operators use too.
#pragma once

#include <span>
#include <string_view>

#include "nan8/view.hpp"
#include "python/src/shape.hpp"

namespace nan8::python {

/// The position of `given` among `choices`.
int32_t read_choice(const char* name, nb::handle given, std::span<const std::string_view> choices);

nan8_dtype read_dtype(const char* name, nb::handle given);
bool read_flag(nb::handle given);
int64_t read_axis(nb::handle given);

/// Returns how many there are.
int32_t read_axes(nb::handle given, Extents& axes);

Scalar read_number(const char* name, nb::handle given);
nan8_block read_block(nb::handle given);

/// The caller's `out`, as a tuple with an array or None for each of `count` results.
nb::object split_out(nb::handle out, int count);

}  // namespace nan8::python
