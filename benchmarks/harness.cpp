/// What the comparison with peers calls through ctypes.
#include <cstdint>

#include "benchmarks/memory_limit.hpp"

using namespace nan8::benchmarks;

/// Any function whose arguments are pointers and integers. Each takes a whole register or stack
/// slot, so one that has fewer never sees the rest.
using Function = int32_t(void*, void*, void*, void*, void*, void*, void*);

NAN8_API int32_t repeat(Function* function, void* const* word, int times) {
  int32_t result = 0;
  for (int i = 0; i < times; ++i)
    result = function(word[0], word[1], word[2], word[3], word[4], word[5], word[6]);
  return result;
}

/// Returns 0 if the loop doesn't suit the traffic.
NAN8_API int32_t run_numbered_limit_loop(size_t number, const Traffic* traffic,
                                         const Inputs* inputs, void* out, int threads) {
  if (!suits(limit_loops[number], *traffic)) return 0;
  run_limit_loop(limit_loops[number], *traffic, *inputs, out, threads);
  return 1;
}

NAN8_API int32_t limit_loop_count() { return limit_loops.size(); }
