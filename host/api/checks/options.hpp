/// Reads the caller's context and option structs.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

#include "host/api/checks/refusal.hpp"
#include "nan8/types.hpp"

namespace nan8 {

/// The size that an option struct was first released with. Callers that pass a size of 0 have this
/// much, so these numbers never change. A struct grows at its end, and by no padding.
template <class Options>
inline constexpr size_t first_size = 0;
// clang-format off
template <> inline constexpr size_t first_size<nan8_context> = 40;
template <> inline constexpr size_t first_size<nan8_cast_options> = 8;
template <> inline constexpr size_t first_size<nan8_quantize_options> = 40;
template <> inline constexpr size_t first_size<nan8_min_max_options> = 8;
template <> inline constexpr size_t first_size<nan8_segment_options> = 32;
template <> inline constexpr size_t first_size<nan8_describe_options> = 40;
// clang-format on

/// Copies as much of a struct as the caller has, and leaves the rest zero. A caller built against a
/// later header may pass a longer one, if the fields that this version lacks are zero.
template <class Options>
Options read_options(const char* name, const Options* given) {
  static_assert(0 < first_size<Options> && first_size<Options> <= sizeof(Options));
  static_assert(std::has_unique_object_representations_v<Options>, "padding may hold garbage");
  if (given == nullptr) return {};
  const size_t size = given->size != 0 ? given->size : first_size<Options>;
  if (size == sizeof(Options)) return *given;

  constexpr size_t plausible_size = 1024;
  if (size < first_size<Options> || size > plausible_size || size % sizeof(uint32_t) != 0) {
    refuse(NAN8_BAD_VALUE, name, "->size is ", size, ", but the struct has ", sizeof(Options),
           " bytes");
  }
  const std::span bytes(reinterpret_cast<const char*>(given), size);
  const size_t known = std::min(size, sizeof(Options));
  if (std::ranges::any_of(bytes.subspan(known), [](char byte) { return byte != 0; })) {
    refuse(NAN8_BAD_VALUE, name, " sets fields beyond the ", sizeof(Options),
           " bytes that this version of nan8 knows");
  }
  Options options{};
  std::memcpy(&options, given, known);
  return options;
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
