/// What frameworks learn of the operations without running them.
#pragma once

#include "python/src/errors.hpp"

namespace nan8::python {

/// The arguments of a dry run, for which each array is given as `(nan8_dtype, shape)`.
class Outlined {
 public:
  Outlined(const Operation& operation, PyObject* const* given);
  Outlined(const Outlined&) = delete;

  Argument arguments[Operation::most_parameters];

 private:
  Extents extents_[Operation::most_parameters];
};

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
