#include "python/src/operations/operation.hpp"

#include <vector>

#include "python/src/operations/call.hpp"
#include "python/src/operations/families.hpp"

namespace nan8::binding {

int64_t Parameter::position_of(std::string_view choice) const {
  const auto found = std::ranges::find(choices, choice);
  if (found != choices.end()) return found - choices.begin();
  throw Error(NAN8_BAD_VALUE, std::string(name) + " is '" + std::string(choice) +
                                  "', but should be one of: " + listed_choices());
}

std::string Parameter::listed_choices() const {
  std::string listed;
  for (const std::string_view choice : choices) (listed += listed.empty() ? "" : ", ") += choice;
  return listed;
}

void Operation::run(const Argument* arguments, Adapter& adapter) const {
  Call call(*this, adapter, Call::real);
  body(call, arguments);
}

void Operation::dry_run(const Argument* arguments, Adapter& adapter) const {
  Call call(*this, adapter, Call::dry);
  body(call, arguments);
}

std::span<const Operation> operations() {
  // Never freed, since a daemon thread may be in a call while the process exits.
  static const auto& all = *new std::vector([] {
    std::vector<Operation> joined;
    for (const auto family : {elementwise_operations(), quantize_operations(), reduce_operations()})
      joined.insert(joined.end(), family.begin(), family.end());
    return joined;
  }());
  return all;
}

}  // namespace nan8::binding

void nan8_limit_threads(int32_t limit) { nan8::binding::thread_limit = limit; }
