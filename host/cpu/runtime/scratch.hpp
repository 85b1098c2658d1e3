/// Working memory for one call, or one of its threads. The first few KiB come from the stack and
/// the rest from the heap, since a caller's whole stack may be as small as 64 KiB.
#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend {

class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    while (latest_ != nullptr) ::operator delete(std::exchange(latest_, latest_->previous));
  }

  /// Room for `count` values, aligned to a cache line, and valid while this object lives.
  template <class T = char>
  T* take(int64_t count) {
    const size_t bytes = count * sizeof(T);
    if (bytes > sizeof(on_stack_) - used_) return reinterpret_cast<T*>(take_from_heap(bytes));
    return reinterpret_cast<T*>(on_stack_ + std::exchange(used_, used_ + bytes + -bytes % line));
  }

 private:
  static constexpr size_t line = tuning::cache_line;

  /// The start of each allocation from the heap.
  struct Header {
    Header* previous;
  };

  HWY_NOINLINE char* take_from_heap(size_t bytes) {
    latest_ = new (::operator new(sizeof(Header) + line + bytes)) Header{latest_};
    char* start = reinterpret_cast<char*>(latest_ + 1);
    return start + -reinterpret_cast<uintptr_t>(start) % line;
  }

  alignas(line) char on_stack_[HWY_IS_ASAN ? line : 4096];  // a sanitizer sees no overrun within it
  size_t used_ = 0;
  Header* latest_ = nullptr;
};

}  // namespace nan8::cpu_backend
