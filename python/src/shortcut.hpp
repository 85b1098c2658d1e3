/// A public function that serves plain NumPy calls without entering Python. A Python function's
/// frame and its search for the library would cost as much as a small call itself.
#pragma once

#include "python/src/errors.hpp"

namespace nan8::python {

/// Adds `shortcut_type` and `shortcut`, for nan8._shortcuts.
void publish_shortcut(nb::module_& module);

}  // namespace nan8::python
