/// What the CPU and GPU programs share.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <functional>
#include <vector>

namespace nan8::benchmarks {

/// Runs once and returns the seconds that it took.
using Contender = std::function<double()>;

/// Gives the contenders a turn each in every iteration, and returns their median times. The first
/// is the one that Google Benchmark reports.
inline std::vector<double> race(benchmark::State& state, const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> times(contenders.size());
  for ([[maybe_unused]] auto iteration : state) {
    for (size_t i = 0; i < contenders.size(); ++i) times[i].push_back(contenders[i]());
    state.SetIterationTime(times[0].back());
  }
  std::vector<double> medians;
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    medians.push_back(own[own.size() / 2]);
  }
  return medians;
}

inline int64_t setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoll(text) : otherwise;
}

/// Registers `measure(state, problem)` for every workload, and runs those that the flags select.
/// One that throws fails the run, but doesn't end it.
template <class Workloads, class Measure>
int run_all(int argc, char** argv, const Workloads& workloads, Measure measure) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  bool failed = false;
  for (const auto& workload : workloads) {
    const auto run = [=, &failed](benchmark::State& state) {
      try {
        measure(state, workload.make());
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
        failed = true;
      }
    };
    benchmark::RegisterBenchmark(workload.name.c_str(), run)
        ->UseManualTime()
        ->Iterations(setting("NAN8_ROUNDS", 11))
        ->Unit(benchmark::kMicrosecond);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace nan8::benchmarks
