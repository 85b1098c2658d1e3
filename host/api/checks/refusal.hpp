/// Errors are exceptions inside the library, and a status with a message outside it.
#pragma once

#include <sstream>
#include <string>

#include "nan8/nan8.h"

namespace nan8 {

struct Refusal {
  nan8_status status;
  std::string message;
  const char* overlapping_input = nullptr;  ///< for nan8_last_overlapping_input
};

/// Bindings put messages into their own language's words, so these have a regular form: parameters
/// are whole words, spelled as in nan8.h, and a struct's fields are written `options->nan`.
template <class... Parts>
std::string message_of(const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  return message.str();
}

/// The parts come by value, so that string literals of every length share an instantiation.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(nan8_status status, const Parts... parts) {
  throw Refusal{status, message_of(parts...)};  // NOLINT(bugprone-std-exception-baseclass)
}

/// Records the exception that is being handled for nan8_last_error, and returns its status.
nan8_status report_failure(const char* function) noexcept;

/// Runs the body of a C function, and turns whatever it throws into a status.
template <class Body>
nan8_status guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return NAN8_OK;
  } catch (...) {
    return report_failure(function);
  }
}

}  // namespace nan8
