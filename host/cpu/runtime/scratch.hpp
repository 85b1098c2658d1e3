/// Working memory for one call. A small call's is on the stack.
#pragma once

#include <hwy/base.h>

#include <cstdint>
#include <memory_resource>

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend {

class Scratch {
 public:
  /// Aligned to a cache line, and valid while this object lives.
  char* take(int64_t bytes) {
    return static_cast<char*>(memory_.allocate(bytes, tuning::cache_line));
  }

 private:
  char on_stack_[HWY_IS_ASAN ? 1 : 4096];  // a sanitizer sees no overrun within an array
  std::pmr::monotonic_buffer_resource memory_{on_stack_, sizeof(on_stack_),
                                              std::pmr::new_delete_resource()};
};

}  // namespace nan8::cpu_backend
