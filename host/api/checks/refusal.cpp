#include "host/api/checks/refusal.hpp"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

#include "host/plan/dispatch.hpp"
#include "nan8/rules/format.hpp"

namespace nan8 {
namespace {

// A fixed size, so that reporting a failed allocation doesn't need one.
thread_local std::array<char, 1024> last_error;
thread_local const char* last_overlapping_input = nullptr;

nan8_status record(nan8_status status, const char* function, const char* message,
                   const char* more = "") {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s%s", function, message, more);
  return status;
}

}  // namespace

nan8_status report_failure(const char* function) noexcept {
  last_overlapping_input = nullptr;
  try {
    throw;
  } catch (const Refusal& refusal) {
    last_overlapping_input = refusal.overlapping_input;
    return record(refusal.status, function, refusal.message.c_str());
  } catch (const UnlistedType& unlisted) {
    const char* name = rules::format_of(unlisted.type).name;
    return record(NAN8_BAD_TYPE, function, "this back end has no kernel for ",
                  name != nullptr ? name : "elements of this width");
  } catch (const std::bad_alloc&) {
    return record(NAN8_RUNTIME_ERROR, function, "out of memory");
  } catch (const std::exception& error) {
    return record(NAN8_RUNTIME_ERROR, function, error.what());
  }
}

}  // namespace nan8

const char* nan8_last_error() { return nan8::last_error.data(); }

const char* nan8_last_overlapping_input() { return nan8::last_overlapping_input; }
