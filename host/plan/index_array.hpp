/// A caller's array of int32 or int64, in the back end's memory.
#pragma once

#include <cstdint>

namespace nan8 {

struct IndexArray {
  const void* data = nullptr;  ///< null if the caller gave none
  int bytes = 0;               ///< of an element

  constexpr explicit operator bool() const { return data != nullptr; }

  constexpr int64_t operator[](int64_t offset) const {
    return bytes == 8 ? static_cast<const int64_t*>(data)[offset]
                      : static_cast<const int32_t*>(data)[offset];
  }
};

}  // namespace nan8
