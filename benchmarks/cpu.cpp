/// Times the CPU path beside the memory limit. NAN8_THREADS (1), NAN8_ISA (a nan8_isa),
/// NAN8_ELEMENTS (64Mi) and NAN8_ROUNDS (11) change the run.
#include <chrono>
#include <cstring>
#include <stdexcept>

#include "benchmarks/measure.hpp"
#include "benchmarks/memory_limit.hpp"
#include "benchmarks/workloads.hpp"

namespace nan8::benchmarks {
namespace {

/// Short calls are repeated, after one that warms the cache.
template <class Work>
Contender timed(const Traffic& traffic, Work work) {
  const int64_t repeats = std::clamp<int64_t>((64 << 20) / traffic.bytes(), 1, 2000);
  return [=] {
    if (repeats > 1) work();
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < repeats; ++i) work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           double(repeats);
  };
}

void check_against_portable_code(const Problem& problem, const Context& context) {
  Problem reference = problem;
  for (size_t i = problem.input_count; i < problem.buffers.size(); ++i) {
    reference.buffers[i] = Buffer(problem.buffers[i].size());
  }
  problem.call(context, problem.host_addresses());
  reference.call(cpu({.isa = Isa::portable}), reference.host_addresses());
  for (size_t i = problem.input_count; i < problem.buffers.size(); ++i) {
    if (std::memcmp(problem.buffers[i].data(), reference.buffers[i].data(),
                    problem.buffers[i].size()) != 0) {
      throw std::runtime_error("the result differs from the portable code's");
    }
  }
}

void measure(benchmark::State& state, const Problem& problem) {
  const int threads = int(setting("NAN8_THREADS", 1));
  const Context context = cpu({threads, Isa(setting("NAN8_ISA", 0))});
  const Addresses addresses = problem.host_addresses();
  const Traffic& traffic = problem.traffic;
  check_against_portable_code(problem, context);

  std::vector<Contender> contenders{timed(traffic, [&] { problem.call(context, addresses); })};
  for (const LimitLoop loop : limit_loops) {
    if (traffic.elements < 4096 || !suits(loop, traffic)) continue;
    contenders.push_back(timed(traffic, [&, loop] {
      run_limit_loop(loop, traffic, {addresses[0], addresses[1]}, addresses.back(), threads);
    }));
  }
  const std::vector<double> seconds = race(state, contenders);
  state.counters["Gelements/s"] = double(traffic.elements) / seconds[0] * 1e-9;
  if (seconds.size() == 1) return;
  const double limit = *std::min_element(seconds.begin() + 1, seconds.end());
  state.counters["limit"] = double(traffic.elements) / limit * 1e-9;
  state.counters["%limit"] = 100 * limit / seconds[0];
}

}  // namespace
}  // namespace nan8::benchmarks

int main(int argc, char** argv) {
  using namespace nan8::benchmarks;
  return run_all(argc, argv, workloads(setting("NAN8_ELEMENTS", 64 << 20)), measure);
}
