/// The calls that both benchmark programs time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "benchmarks/problems.hpp"

namespace nan8::benchmarks {

struct Workload {
  std::string name;
  std::function<Problem()> make;
};

/// `large` is the number of elements that is beyond the cache.
std::vector<Workload> workloads(int64_t large);

}  // namespace nan8::benchmarks
