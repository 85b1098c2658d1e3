#include "host/cpu/runtime/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "host/cpu/runtime/fork.hpp"
#include "host/cpu/runtime/tuning.hpp"

namespace nan8::cpu_backend {
namespace {

/// An exception that left a parallel region would abort the process. This keeps the first one, to
/// throw it in the caller's thread afterwards.
class Region {
 public:
  void run(Callback<int> work, int part) noexcept {
    try {
      work(part);
    } catch (...) {
      if (!has_failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void finish() const {
    stop_workers_before_fork();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;
};

}  // namespace

int thread_count(const nan8_context& context, int64_t bytes) {
  const int64_t worthwhile = bytes / tuning::bytes_per_thread;
  if (worthwhile < 2 || is_forked_child()) return 1;
  return int(
      std::min<int64_t>(worthwhile, context.threads > 0 ? context.threads : omp_get_max_threads()));
}

void in_parallel(int parts, Callback<int> work) {
  if (parts == 1) return work(0);
  Region region;
#pragma omp parallel for num_threads(parts) schedule(static, 1)
  for (int part = 0; part < parts; ++part) region.run(work, part);
  region.finish();
}

void in_parallel_with_turns(int parts, Callback<int> work) {
  Region region;
#pragma omp parallel for ordered num_threads(parts) schedule(static, 1)
  for (int part = 0; part < parts; ++part) region.run(work, part);
  region.finish();
}

void in_turn(Callback<> work) {
#pragma omp ordered
  work();
}

}  // namespace nan8::cpu_backend
