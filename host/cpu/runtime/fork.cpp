#include "host/cpu/runtime/fork.hpp"

#include <omp.h>
#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>

namespace nan8::cpu_backend {
namespace {

bool has_forked_since_loading = false;
thread_local bool has_workers = false;

void before_fork() {
  if (has_workers && omp_pause_resource(omp_pause_soft, omp_get_initial_device()) == 0) {
    has_workers = false;
  }
}

void in_child() {
  has_forked_since_loading = true;
  has_workers = false;
}

[[maybe_unused]] const int watches_forks = pthread_atfork(before_fork, nullptr, in_child);

/// Linux marks a process from its fork until its next exec. The mark is among the flags in
/// /proc/self/stat, which are the seventh field after the program's name in parentheses.
bool is_marked_as_forked() {
  constexpr unsigned forked_without_exec = 0x40;  // PF_FORKNOEXEC
  std::string stat;
  std::getline(std::ifstream("/proc/self/stat"), stat, '\0');
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  fields.imbue(std::locale::classic());
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

}  // namespace

bool is_forked_child() {
  if (has_forked_since_loading) return true;
  static const bool had_forked_before_loading = is_marked_as_forked();
  return had_forked_before_loading;
}

void stop_workers_before_fork() { has_workers = true; }

}  // namespace nan8::cpu_backend
