/// Reads the arguments that aren't arrays. This handles the plainest spellings, and leaves the rest
/// to nan8._arguments, which the frameworks' adapters use too.
#pragma once

#include "python/src/errors.hpp"

namespace nan8::python {

/// A list of axes is kept in `axes`.
Argument read_argument(const Parameter& parameter, nb::handle given, Extents& axes);

/// The caller's `out`, as a tuple with an array or None for each of `count` results.
nb::object split_out(nb::handle out, int count);

}  // namespace nan8::python
