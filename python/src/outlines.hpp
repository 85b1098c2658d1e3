/// What frameworks learn of the operations without running them.
#pragma once

#include "python/src/errors.hpp"

namespace nan8::python {

/// Takes an outline `(nan8_dtype, shape)` in place of each array, and null for a default. Gives a
/// list with `(nan8_dtype, origins, like)` for each Result, where an origin is a nan8_extent_origin
/// as a tuple, and `like` may be None.
nb::object dry_run(const Operation& operation, PyObject* const* given);

/// Adds three dictionaries, with the operations' names as keys:
///   `signatures`  `(((parameter, kind), ...), number of results)`
///   `defaults`    `{parameter: default}`, for the parameters that may be left out
///   `choices`     `{parameter: (choice, ...)}`
void publish_signatures(nb::module_& module);

}  // namespace nan8::python
