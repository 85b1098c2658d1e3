/// A checked seed, as plain data.
#pragma once

#include <cstdint>

#include "nan8/rules/random.hpp"

namespace nan8 {

struct NoiseSource {
  uint64_t seed = 0;
  const int64_t* array = nullptr;  ///< [seed, step] in the back end's memory, where `seed` is 0
  int64_t stride = 0;              ///< from the one to the other

  /// It may read the array, so on a GPU only a kernel can call it.
  constexpr rules::Philox philox() const {
    if (array == nullptr) return {seed, 0};
    // Without the sum, LLVM would choose between two addresses and load through the vector unit.
    return {seed + uint64_t(array[0]), uint64_t(array[stride])};
  }
};

}  // namespace nan8
