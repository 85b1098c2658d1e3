/// Loops with a workload's reads and writes and no arithmetic. The fastest is the memory limit.
#pragma once

#include <array>

#include "benchmarks/workloads.hpp"

namespace nan8::benchmarks {

struct LimitLoop {
  bool non_temporal;
  int prefetch_bytes;
  int parts;  ///< places in the arrays that the loop advances through side by side
  bool takes_single_lines = false;
};

inline constexpr std::array<LimitLoop, 8> limit_loops{{{false, 0, 1},
                                                       {false, 3072, 1},
                                                       {true, 0, 1},
                                                       {true, 3072, 1},
                                                       {true, 512, 4},
                                                       {false, 3072, 1, true},
                                                       {true, 0, 1, true},
                                                       {true, 3072, 1, true}}};

using Inputs = std::array<void*, 3>;

void run_limit_loop(LimitLoop loop, const Traffic& traffic, const Inputs& inputs, void* out,
                    int threads);

/// Whether the loop is fair: a result that fits in the cache should be left there.
inline bool suits(LimitLoop loop, const Traffic& traffic) {
  return !loop.non_temporal || traffic.output_bytes == 0 || traffic.bytes() >= 8 << 20;
}

}  // namespace nan8::benchmarks
