/// Searches short segments with a lane for each. A 128-bit section is loaded from every segment,
/// and transposed, which gives one vector of their first elements, one of their second, and so on.
#if defined(NAN8_CPU_REDUCE_SHORT_SEGMENTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_SHORT_SEGMENTS_INL
#undef NAN8_CPU_REDUCE_SHORT_SEGMENTS_INL
#else
#define NAN8_CPU_REDUCE_SHORT_SEGMENTS_INL
#endif

#include <algorithm>

#include "host/cpu/reduce/segment_batch.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/cpu/simd/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// How far a search of a batch may read from a segment's start, however short the segment is.
template <class Bits>
inline constexpr int64_t batch_reach = std::max(tuning::short_segment, lanes<Bits>);

/// Rows of one length need no bounds and no masks. `count` is a multiple of the lanes, and each row
/// is read up to the end of a section.
template <class Bits>
HWY_INLINE void search_equal_rows(const Ordering<Bits> ordering, const Bits* rows, int64_t stride,
                                  int64_t count, int64_t length, Signed<Bits>* index) {
  using Key = Signed<Bits>;
  for (int64_t row = 0; row < count; row += lanes<Bits>) {
    const Bits* x = rows + row * stride;
    Vec<Key> column = splat<Key>(0);
    Leaders<Bits> leaders{ordering.floor(), column};
    for (int64_t at = 0; at < length; at += section_lanes<Bits>) {
      prefetch_after(x + at * lanes<Bits>, section_lanes<Bits> * lanes<Bits>,
                     tuning::prefetch_rows_bytes);
      const Bits* corner = x + at;
      asm("" : "+r"(corner));  // or GCC keeps a pointer for each lane, and spills them
      const auto columns =
          load_transposed<Bits>([&](int64_t lane) HWY_ATTR { return corner + lane * stride; });
#pragma GCC unroll 16
      for (int64_t i = 0; i < section_lanes<Bits>; ++i) {
        if (at + i < length) leaders.meet(ordering.challenge(columns[i]), column);
        column = hn::Add(column, splat<Key>(1));
      }
    }
    const auto& [keys, found_in] = leaders;
    store<Key>(found_in, index + row);
  }
}

/// The winner's index in each of a vector's worth of segments, or -1 where the length is 0.
template <class Bits>
HWY_INLINE Vec<Signed<Bits>> search_ragged_rows(const Ordering<Bits>& ordering, const Bits* x,
                                                const int64_t* offset, Vec<Signed<Bits>> length) {
  using Key = Signed<Bits>;
  const Vec<Key> one = splat<Key>(1);
  Vec<Key> column = splat<Key>(0);
  Leaders<Bits> leaders{ordering.floor(), hn::Sub(hn::Min(length, one), one)};
  const int64_t longest = hn::GetLane(max_of_lanes(length));
  for (int64_t at = 0; at < longest; at += section_lanes<Bits>) {
    // Over all its iterations, this loop prefetches about as much memory as the segments cover.
    prefetch_after(x + offset[0] + at * lanes<Bits>, section_lanes<Bits> * lanes<Bits>);
    const Bits* shifted = x + at;
    const auto columns =
        load_transposed<Bits>([&](int64_t lane) HWY_ATTR { return shifted + offset[lane]; });
#pragma GCC unroll 16
    for (const Vec<Bits> elements : columns) {
      leaders.meet(select(hn::Lt(column, length), ordering.challenge(elements), ordering.floor()),
                   column);
      column = hn::Add(column, one);
    }
  }
  const auto& [keys, found_in] = leaders;
  return found_in;
}

/// Fills in a batch's indices. Segments that are too long, or too near the end of `x` to be read a
/// section at a time, are left over, with index -1. Returns whether there may be any.
template <class Bits>
bool search_short_segments(const Ordering<Bits>& ordering, const ReduceJob& job,
                           SegmentBatch& batch) {
  using Key = Signed<Bits>;
  const int64_t count = batch.count;
  const int64_t last_start = job.x_limit - batch_reach<Bits>;
  int64_t offset[SegmentBatch::capacity];
  HWY_ALIGN Key length[SegmentBatch::capacity];
  HWY_ALIGN Key index[SegmentBatch::capacity];
  int64_t left_over = 0;

  for (int64_t i = 0; i < count; ++i) {
    // All ones, or none. With a bool, the compiler makes branches of this loop.
    const int64_t is_left =
        ((tuning::short_segment - batch.length[i]) | (last_start - batch.offset[i])) >> 63;
    length[i] = Key(batch.length[i] & ~is_left);
    offset[i] = std::min(batch.offset[i], last_start);
    left_over -= is_left;
  }
  if ((count - left_over) * 100 < count * tuning::short_percent) {  // too many lanes would idle
    std::fill_n(batch.index, count, -1);
    return true;
  }
  for (int64_t i = count; i % lanes<Bits> != 0; ++i) {
    length[i] = 0;
    offset[i] = offset[0];
  }
  const auto* x = static_cast<const Bits*>(job.x);
  for (int64_t i = 0; i < count; i += lanes<Bits>) {
    store<Key>(search_ragged_rows(ordering, x, offset + i, load(length + i)), index + i);
  }
  std::copy_n(index, count, batch.index);
  return left_over != 0;
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
