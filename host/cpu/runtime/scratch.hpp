/// Working memory for one call, or one of its threads. The first few KiB come from the stack and
/// the rest from the heap, since a caller's whole stack may be as small as 64 KiB.
#pragma once

#include <hwy/base.h>

#include <cstdint>
#include <memory_resource>

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend {

class Scratch {
 public:
  /// Room for `count` values, aligned to a cache line, and valid while this object lives.
  template <class T = char>
  T* take(int64_t count) {
    return static_cast<T*>(memory_.allocate(count * sizeof(T), tuning::cache_line));
  }

 private:
  char on_stack_[HWY_IS_ASAN ? 1 : 4096];  // a sanitizer sees no overrun within an array
  std::pmr::monotonic_buffer_resource memory_{on_stack_, sizeof(on_stack_),
                                              std::pmr::new_delete_resource()};
};

}  // namespace nan8::cpu_backend
