#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/reduce/reduce.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/reduce/features-inl.hpp"
#include "host/cpu/reduce/lines-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/runtime/threads.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Each thread takes an equal share of the path. A segment that crosses shares is handed on.
template <class Reducer>
void reduce_in_shares(const Reducer& reducer, const Segments& segments, int threads) {
  if (threads == 1) return reducer.reduce_and_write(0, segments.count);
  using Partial = typename Reducer::Partial;
  const MergePath path(segments);
  Partial carry;
  in_parallel_with_turns(threads, [&](int thread) HWY_ATTR {
    const Share share = path.share(thread, threads, 1);
    const bool ends_a_segment = share.from.segment < share.to.segment;
    Partial head;
    Partial tail;
    if (ends_a_segment) {
      reducer.reduce(share.from.position, segments.end(share.from.segment), head);
      reducer.reduce_and_write(share.from.segment + 1, share.to.segment);
    }
    reducer.reduce(std::max(share.from.position, segments.start(share.to.segment)),
                   share.to.position, tail);
    in_turn([&]() HWY_ATTR {
      if (!ends_a_segment) return carry.merge(tail);
      carry.merge(head);
      reducer.write(share.from.segment, carry);
      carry = tail;
    });
  });
}

template <class Bits>
void reduce_all(const nan8_context& context, const ReduceJob& job) {
  const StridedCopy copy = strided_copier(context);
  const Segments& segments = job.segments;
  const int threads =
      thread_count(context, (segments.positions * int64_t{sizeof(Bits)} + segments.count * 8) *
                                job.features.size());
  if (job.features.rank == 0)
    return reduce_in_shares(LineReducer<Bits>(job, copy), segments, threads);

  // Threads take whole blocks of features while those go round, and share the rest.
  const int64_t blocks = FeatureReducer<Bits>::block_count(job);
  const int64_t each = blocks / threads;
  if (each > 0) {
    in_parallel(threads, [&](int thread) HWY_ATTR {
      for (int64_t i = thread * each; i < (thread + 1) * each; ++i) {
        FeatureReducer<Bits>(job, copy, i).reduce_and_write(0, segments.count);
      }
    });
  }
  for (int64_t i = each * threads; i < blocks; ++i) {
    reduce_in_shares(FeatureReducer<Bits>(job, copy, i), segments, threads);
  }
}

void run_reduce(const nan8_context& context, const ReduceJob& job) {
  with_width(job.order.format.bytes(),
             [&]<class Bits>(Bits) HWY_ATTR { reduce_all<Bits>(context, job); });
}

/// A loop without an exit, which the compiler vectorizes.
bool are_offsets_valid(Segments segments) {
  int64_t bad = 0;
  for (int64_t i = 0; i < segments.count; ++i)
    bad |= segments.offset(i + 1) < segments.offset(i) ? 1 : 0;
  return bad == 0 && segments.offset(0) >= 0 &&
         segments.offset(segments.count) <= segments.positions;
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const ReduceJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_reduce))(context, job);
}

bool are_offsets_valid(const nan8_context& context, const Segments& segments) {
  return pick_build(context, NAN8_BUILDS_OF(are_offsets_valid))(segments);
}

}  // namespace nan8::cpu_backend
#endif
