/// Finds the best of a whole tensor whose axes don't merge, such as a transposed one. It reads in
/// the order that suits the memory, and breaks ties by each run's winner's row-major position.
#if defined(NAN8_CPU_REDUCE_ANY_ORDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_ANY_ORDER_INL
#undef NAN8_CPU_REDUCE_ANY_ORDER_INL
#else
#define NAN8_CPU_REDUCE_ANY_ORDER_INL
#endif

#include <algorithm>
#include <span>

#include "host/cpu/reduce/line_search-inl.hpp"
#include "host/cpu/runtime/threads.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// The operand whose offset is an element's position on the original line.
inline constexpr int old_position = ReduceJob::in_indices;

/// Starts with the fastest axis that is long enough for a search, or else with the longest. Along a
/// broadcast axis the first element wins, so those are left out.
inline Axes in_reading_order(const Axes& line) {
  Axes axes;
  int64_t position = 1;
  for (Axis axis : std::span(line.axis, line.rank)) {
    axis.stride[old_position] = position;
    position *= axis.extent;
    if (axis.stride[ReduceJob::in_x] != 0) axes.push(axis);
  }
  axes.sort_by(ReduceJob::in_x);
  axes.merge();
  const auto merit = [](const Axis& axis) { return std::min(axis.extent, tuning::long_run); };
  Axis* first = std::ranges::max_element(axes.axis, axes.axis + std::max(axes.rank, 1), {}, merit);
  std::rotate(axes.axis, first, first + 1);
  return axes;
}

template <class Bits>
Candidate search_in_any_order(ReduceJob job, StridedCopy copy, int threads) {
  job.line = in_reading_order(job.line);
  const int64_t size = job.line.size();
  Candidate winner;
  in_parallel_with_turns(threads, [&](int thread) HWY_ATTR {
    const LineSearch<Bits> search(job, copy);
    const int64_t end = even_cut(size, thread + 1, threads);
    Candidate best;
    for (int64_t begin = even_cut(size, thread, threads), next = 0; begin < end; begin = next) {
      next = std::min(end, begin + job.line.run_from(begin));
      const Candidate found = search.best(begin, next);
      if (found.key >= best.key)
        best = better(best, {found.key, job.line.offsets(found.position)[old_position]});
    }
    in_turn([&] { winner = better(winner, best); });
  });
  return winner;
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
