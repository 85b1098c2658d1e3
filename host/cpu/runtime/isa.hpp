/// Picks among the instruction sets that Highway compiled.
#pragma once

#include <array>

#include "nan8/types.hpp"

/// A function's build for each Isa, or null. Only a macro can name a function in each namespace.
#define NAN8_BUILDS_OF(function)                                                                  \
  std::array<decltype(HWY_CHOOSE_FALLBACK(function)), 6> {                                        \
    nullptr, HWY_CHOOSE_FALLBACK(function), HWY_CHOOSE_NEON(function), HWY_CHOOSE_AVX2(function), \
        HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX3_DL(function)                                   \
  }

namespace nan8::cpu_backend {

Isa best_isa();

template <class Function>
Function pick_build(const nan8_context& context, const std::array<Function, 6>& builds) {
  return builds[context.isa == NAN8_ISA_BEST ? int(best_isa()) : context.isa];
}

}  // namespace nan8::cpu_backend
