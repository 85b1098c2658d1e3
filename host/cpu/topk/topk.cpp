/// Divides a top-k among threads.
#include <algorithm>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/topk/topk.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/runtime/threads.hpp"
#include "host/cpu/topk/rows-inl.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/dispatch.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Threads take batches of rows until none is left. They leave out the rows that are longer than
/// `longest`, and this returns whether there were any.
template <class Bits>
bool select_in_whole_rows(const TopKJob& job, StridedCopy copy, int threads, int64_t longest) {
  const int64_t rows = job.rows.size();
  const int64_t batch = threads == 1 ? rows : divide_up(rows, threads * tuning::batches_per_thread);
  std::atomic<int64_t> next_row = 0;
  std::atomic<bool> has_longer = false;
  in_parallel(threads, [&](int) HWY_ATTR {
    Scratch scratch;
    RowSelector<Bits> selector(job, copy, scratch);
    for (int64_t first = next_row.fetch_add(batch); first < rows;
         first = next_row.fetch_add(batch)) {
      for (int64_t row = first; row < std::min(first + batch, rows); ++row) {
        const TopKJob::Range range = job.clamped(job.given_range(row));
        if (range.end - range.begin > longest) {
          has_longer = true;
        } else {
          selector.write(row, range.begin, selector.search(row, range));
        }
      }
    }
  });
  return has_longer;
}

/// Each thread finds the best k of a chunk of the row. Then they take turns to merge them.
template <class Bits>
void select_in_shared_row(const TopKJob& job, StridedCopy copy, int threads, int64_t row,
                          TopKJob::Range range) {
  Scratch shared;
  typename RowSelector<Bits>::Found merged(job, shared);
  in_parallel_with_turns(threads, [&](int thread) HWY_ATTR {
    Scratch scratch;
    RowSelector<Bits> selector(job, copy, scratch);
    const int64_t length = range.end - range.begin;
    auto& found = selector.search(row, {range.begin + even_cut(length, thread, threads),
                                        range.begin + even_cut(length, thread + 1, threads)});
    found.drop_losers();
    in_turn([&]() HWY_ATTR {
      merged.merge(found);
      if (thread == threads - 1) selector.write(row, range.begin, merged);
    });
  });
}

template <class Bits>
void select_all(const nan8_context& context, const TopKJob& job) {
  constexpr int64_t bytes = sizeof(Bits);
  const StridedCopy copy = strided_copier(context);
  const int64_t rows = job.rows.size();
  const int64_t elements = rows / std::max<int64_t>(job.segments, 1) * job.length;
  const int threads =
      thread_count(context, elements * bytes + rows * job.k * tuning::bytes_per_winner);
  const int64_t longest = threads == 1 ? job.length
                                       : std::max(elements / threads / tuning::shared_row_divisor,
                                                  tuning::bytes_per_thread / bytes);
  if (!select_in_whole_rows<Bits>(job, copy, threads, longest)) return;
  for (int64_t row = 0; row < rows; ++row) {
    const TopKJob::Range range = job.clamped(job.given_range(row));
    const int64_t length = range.end - range.begin;
    if (length <= longest) continue;
    const int sharers = std::max(thread_count(context, length * bytes), 2);
    select_in_shared_row<Bits>(job, copy, sharers, row, range);
  }
}

void run_topk(const nan8_context& context, const TopKJob& job) {
  with_width(job.order.format.bytes(),
             [&]<class Bits>(Bits) HWY_ATTR { select_all<Bits>(context, job); });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const TopKJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_topk))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
