/// Divides a reduction among threads.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/reduce/reduce.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/reduce/any_order-inl.hpp"
#include "host/cpu/reduce/even_share.hpp"
#include "host/cpu/reduce/features-inl.hpp"
#include "host/cpu/reduce/lines-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/runtime/threads.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Each thread takes an even share of the merge path. A share has a head, which is the rest of a
/// segment that may have begun earlier; then whole segments; and then a tail, which is the start of
/// a segment that ends later. Last, the threads take turns to join each head to the carry, which
/// has all that earlier shares found of its segment. `make_reducer` gives a thread its own reducer.
template <class MakeReducer>
void reduce_in_shares(const MakeReducer& make_reducer, const Segments& segments, int threads) {
  Scratch shared;
  const auto alone = make_reducer(shared);
  if (threads == 1) return alone.reduce_and_write(0, segments.count);
  auto carry = alone.new_partial(shared);
  in_parallel_with_turns(threads, [&](int thread) HWY_ATTR {
    Scratch scratch;
    const auto reducer = make_reducer(scratch);
    const Share share = even_share(segments, reducer.end_cost(), thread, threads);
    const bool ends_a_segment = share.from.segment < share.to.segment;
    auto head = reducer.new_partial(scratch);
    auto tail = reducer.new_partial(scratch);
    if (ends_a_segment) {
      reducer.reduce(share.from.position, segments.end(share.from.segment), head);
      reducer.reduce_and_write(share.from.segment + 1, share.to.segment);
    }
    reducer.reduce(std::max(share.from.position, segments.start(share.to.segment)),
                   share.to.position, tail);
    in_turn([&]() HWY_ATTR {
      if (ends_a_segment) {
        carry.merge(head);
        reducer.write(share.from.segment, carry);
        carry.clear();
      }
      carry.merge(tail);
    });
  });
}

/// Each thread takes as many whole tiles as every other can have too. Then they share each of the
/// tiles that remain.
template <class Bits>
void reduce_features(const ReduceJob& job, StridedCopy copy, int threads) {
  const int64_t tiles = FeatureReducer<Bits>::tile_count(job);
  const int64_t each = tiles / threads;
  if (each > 0) {
    in_parallel(threads, [&](int thread) HWY_ATTR {
      Scratch scratch;
      FeatureReducer<Bits> reducer(job, copy, scratch);
      for (int64_t tile = thread * each; tile < (thread + 1) * each; ++tile) {
        reducer.move_to(tile);
        reducer.reduce_and_write(0, job.segments.count);
      }
    });
  }
  for (int64_t tile = each * threads; tile < tiles; ++tile) {
    const auto make_reducer = [&](Scratch& scratch) HWY_ATTR {
      FeatureReducer<Bits> reducer(job, copy, scratch);
      reducer.move_to(tile);
      return reducer;
    };
    reduce_in_shares(make_reducer, job.segments, threads);
  }
}

template <class Bits>
void reduce_all(const nan8_context& context, const ReduceJob& job) {
  const StridedCopy copy = strided_copier(context);
  const Segments& segments = job.segments;
  const int threads =
      thread_count(context, (segments.positions * int64_t{sizeof(Bits)} + segments.count * 8) *
                                job.features.size());
  if (job.features.rank > 0 || job.gathered.rows) return reduce_features<Bits>(job, copy, threads);
  if (segments.count == 1 && job.line.rank > 1)
    return LineReducer<Bits>(job, copy).write(0, {search_in_any_order<Bits>(job, copy, threads)});
  reduce_in_shares([&](Scratch&) HWY_ATTR { return LineReducer<Bits>(job, copy); }, segments,
                   threads);
}

void run_reduce(const nan8_context& context, const ReduceJob& job) {
  with_width(job.order.format.bytes(),
             [&]<class Bits>(Bits) HWY_ATTR { reduce_all<Bits>(context, job); });
}

/// The loop has no early exit, so that the compiler vectorizes it.
bool are_offsets_valid(Segments segments) {
  int64_t bad = 0;
  for (int64_t i = 0; i < segments.count; ++i)
    bad |= segments.offset(i + 1) < segments.offset(i) ? 1 : 0;
  return bad == 0 && segments.offset(0) >= 0 &&
         segments.offset(segments.count) <= segments.positions;
}

bool are_rows_valid(GatheredRows gathered, int64_t begin, int64_t end) {
  int64_t bad = 0;
  for (int64_t i = begin; i < end; ++i)
    bad |= uint64_t(gathered.rows[i * gathered.stride]) >= uint64_t(gathered.count) ? 1 : 0;
  return bad == 0;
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

bool are_rows_valid(const nan8_context& context, const GatheredRows& gathered, int64_t begin,
                    int64_t end) {
  return pick_build(context, NAN8_BUILDS_OF(are_rows_valid))(gathered, begin, end);
}

}  // namespace nan8::cpu_backend
#endif
