/// Shields float arithmetic from the caller's rounding mode and flush-to-zero.
#pragma once

#include <cfenv>

namespace nan8::cpu_backend {

/// Rounds to nearest and keeps subnormals while it lives, whatever the caller has set.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fegetmode(&callers_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { fesetmode(&callers_); }

 private:
  femode_t callers_;
};

}  // namespace nan8::cpu_backend
