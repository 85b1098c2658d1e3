/// Keeps OpenMP usable on both sides of a fork.
///
/// GNU OpenMP keeps a pool of workers for each thread that has started a parallel region. A forked
/// child inherits the record of that pool but not the workers, so its next parallel region, whether
/// nan8's or another library's, waits for them for ever.
#pragma once

namespace nan8::cpu_backend {

/// Whether this process is a forked child, even if it loaded nan8 only after the fork. Any library
/// in the parent may have left it such a record, so it must not start a parallel region.
bool is_forked_child();

/// Call this after a parallel region. When this thread next forks, its workers are stopped first,
/// so that other libraries can use OpenMP in the child. The parent starts new ones as it needs
/// them.
void stop_workers_before_fork();

}  // namespace nan8::cpu_backend
