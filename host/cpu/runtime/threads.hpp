/// Runs work on OpenMP's threads. No kernel uses OpenMP directly.
#pragma once

#include <cstdint>

#include "nan8/nan8.h"

namespace nan8::cpu_backend {

/// A reference to any callable. Calling through it keeps a kernel, which is compiled for one
/// instruction set, from being inlined into the function that OpenMP makes of a parallel region.
template <class... Arguments>
class Callback {
 public:
  template <class F>
  Callback(const F& f)
      : object_(&f), call_([](const void* object, Arguments... arguments) {
          (*static_cast<const F*>(object))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(object_, arguments...); }

 private:
  const void* object_;
  void (*call_)(const void*, Arguments...);
};

/// How many threads pay off for a call that reads and writes this many bytes.
int thread_count(const nan8_context& context, int64_t bytes);

/// Calls `work` with each number below `parts`, in parallel. It may throw.
void in_parallel(int parts, Callback<int> work);

/// The same, for `work` that calls `in_turn`. It takes longer to start.
void in_parallel_with_turns(int parts, Callback<int> work);

/// Runs `work` once every lower part has had its turn, or has ended. A part has one turn at most.
void in_turn(Callback<> work);

/// Where part number `part` of `count` things begins.
constexpr int64_t even_cut(int64_t count, int part, int parts) {
  return count / parts * part + count % parts * part / parts;
}

}  // namespace nan8::cpu_backend
