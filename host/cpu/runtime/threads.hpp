/// The only door to OpenMP.
#pragma once

#include <cstdint>

#include "nan8/nan8.h"

namespace nan8::cpu_backend {

/// A borrowed callable. It also keeps vector code, with its target attributes, out of OpenMP's.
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

/// How many threads pay off for a call that moves this much.
int thread_count(const nan8_context& context, int64_t bytes);

/// Calls `work` with each number below `parts`, in parallel.
void in_parallel(int parts, Callback<int> work);

/// The same, for `work` that calls `in_turn`. It takes longer to start.
void in_parallel_with_turns(int parts, Callback<int> work);

/// At most once in each part: runs `step` after the steps of all lower parts.
void in_turn(Callback<> step);

/// Where part number `part` of `count` things begins.
constexpr int64_t even_cut(int64_t count, int part, int parts) {
  return count / parts * part + count % parts * part / parts;
}

}  // namespace nan8::cpu_backend
