/// What nan8._jax needs from the compiled modules.
#pragma once

#include "python/src/interpreter.hpp"

namespace nan8::python {

/// Adds the submodule `xla`, with the capsules `queue` and `queue_and_wait` of handler.hpp, and
/// `describe(operation, arguments)`. That takes `(nan8_dtype, shape)` in place of each array, and
/// gives that for each result, the workspace's bytes on this module's device, and the words.
void publish_for_xla(nb::module_& module);

}  // namespace nan8::python
