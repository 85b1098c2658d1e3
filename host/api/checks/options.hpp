/// Reads the caller's context and option structs.
#pragma once

#include <algorithm>
#include <span>

#include "host/api/checks/refusal.hpp"
#include "nan8/types.hpp"

namespace nan8 {

/// A caller built against a later header may pass a longer struct, if its new fields are zero.
template <class Options>
Options read_options(const char* name, const Options* given) {
  if (given == nullptr) return {};
  const size_t size = given->size;
  if (size != 0 && size != sizeof(Options)) {
    constexpr size_t plausible_size = 1024;
    if (size < sizeof(Options) || size > plausible_size) {
      refuse(NAN8_BAD_VALUE, name, "->size is ", size, ", but the struct has ", sizeof(Options),
             " bytes");
    }
    const std::span later(reinterpret_cast<const char*>(given + 1), size - sizeof(Options));
    if (std::ranges::any_of(later, [](char byte) { return byte != 0; })) {
      refuse(NAN8_BAD_VALUE, name, " sets fields beyond the ", sizeof(Options),
             " bytes that this version of nan8 knows");
    }
  }
  return *given;
}

/// `value` as an enumerator from 0 to `last`.
template <class Enum>
Enum read_enum(const char* name, int32_t value, Enum last) {
  if (value < 0 || value > int32_t(last)) {
    refuse(NAN8_BAD_VALUE, name, " is ", value, ", which is not one of 0 to ", int32_t(last));
  }
  return Enum(value);
}

/// Refuses a context whose back end is missing.
nan8_context read_context(const nan8_context* given);

}  // namespace nan8
