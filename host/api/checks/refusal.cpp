#include "host/api/checks/refusal.hpp"

#include <array>
#include <cstdio>
#include <exception>

namespace nan8 {
namespace {

// A fixed size, so that reporting a failed allocation doesn't need one.
thread_local std::array<char, 1024> last_error;

nan8_status record(nan8_status status, const char* function, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message);
  return status;
}

}  // namespace

nan8_status report_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return record(refusal.status, function, refusal.message.c_str());
  } catch (const std::exception& error) {
    return record(NAN8_RUNTIME_ERROR, function, error.what());
  }
}

}  // namespace nan8

const char* nan8_last_error() { return nan8::last_error.data(); }
