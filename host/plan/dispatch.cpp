#include "host/plan/dispatch.hpp"

#include "host/api/checks/refusal.hpp"
#include "nan8/rules/format.hpp"

namespace nan8 {

void refuse_unlisted_type(DType type) {
  const char* name = rules::format_of(type).name;
  refuse(NAN8_BAD_TYPE, "this back end has no kernel for ", name != nullptr ? name : "that type");
}

void refuse_unlisted_width(int bytes) {
  refuse(NAN8_BAD_TYPE, "this back end has no kernel for elements of ", bytes, " bytes");
}

}  // namespace nan8
