#include "host/cpu/runtime/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>

#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend {
namespace {

/// In a forked child, GNU OpenMP would wait for ever for the parent's threads.
bool is_forked = false;
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

}  // namespace

int thread_count(const nan8_context& context, int64_t bytes) {
  const int64_t worthwhile = bytes / tuning::bytes_per_thread;
  if (worthwhile < 2 || is_forked) return 1;
  return int(
      std::min<int64_t>(worthwhile, context.threads > 0 ? context.threads : omp_get_max_threads()));
}

void in_parallel(int parts, Callback<int> work) {
  if (parts == 1) return work(0);
#pragma omp parallel for num_threads(parts) schedule(static, 1)
  for (int part = 0; part < parts; ++part) work(part);
}

void in_parallel_with_turns(int parts, Callback<int> work) {
#pragma omp parallel for ordered num_threads(parts) schedule(static, 1)
  for (int part = 0; part < parts; ++part) work(part);
}

void in_turn(Callback<> step) {
#pragma omp ordered
  step();
}

}  // namespace nan8::cpu_backend
