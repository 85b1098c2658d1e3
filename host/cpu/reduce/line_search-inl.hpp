/// Finds the best element in any range of a job's line. The range is cut into runs, which each have
/// one stride. A run that whole vectors can't read in place is searched in a copy.
#if defined(NAN8_CPU_REDUCE_LINE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_LINE_SEARCH_INL
#undef NAN8_CPU_REDUCE_LINE_SEARCH_INL
#else
#define NAN8_CPU_REDUCE_LINE_SEARCH_INL
#endif

#include <algorithm>

#include "host/cpu/reduce/one_pass_search-inl.hpp"
#include "host/cpu/reduce/two_pass_search-inl.hpp"
#include "host/cpu/reduce/value_search-inl.hpp"
#include "host/cpu/runtime/strided_copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineSearch {
 public:
  LineSearch(const ReduceJob& job, StridedCopy copy)
      : job_(job), copy_(copy), two_passes_(job.order), by_value_(job) {}

  const TwoPassSearch<Bits>& two_passes() const { return two_passes_; }
  const ValueSearch<Bits>& by_value() const { return by_value_; }
  const Ordering<Bits>& ordering() const { return two_passes_.ordering(); }

  Candidate best(int64_t begin, int64_t end) const {
    Candidate winner;
    const int64_t stride = job_.line.axis[0].stride[ReduceJob::in_x];
    while (begin < end) {
      const int64_t offset = job_.line.offsets(begin)[ReduceJob::in_x];
      int64_t count = std::min(end - begin, job_.line.run_from(begin));
      Candidate found;
      if (stride == 1 && offset + std::max(count, lanes<Bits>) <= job_.x_limit) {
        found = best_in_memory(static_cast<const Bits*>(job_.x) + offset, count);
      } else {
        count = std::min(count, stage_length);
        found = best_in_copy(offset, stride, count);
      }
      winner = better(winner, {found.key, begin + found.position});
      begin += count;
    }
    return winner;
  }

 private:
  static constexpr int64_t stage_length = tuning::reduce_stage_bytes / sizeof(Bits);

  HWY_INLINE Candidate best_in_memory(const Bits* x, int64_t count) const {
    if (const Bits* winner = by_value_(x, count)) return {two_passes_.key_of(*winner), winner - x};
    if (suits_one_pass<Bits>(count)) return search_in_one_pass(ordering(), x, count);
    const BestChunk<Bits> chunk = two_passes_.find_best_chunk(x, count);
    return {chunk.key, two_passes_.find_winner(chunk) - x};
  }

  HWY_NOINLINE Candidate best_in_copy(int64_t offset, int64_t stride, int64_t count) const {
    HWY_ALIGN Bits stage[stage_length];
    store<Bits>(splat<Bits>(0), stage);  // a whole vector is read, however short the run
    copy_({stage, 0, 1}, {const_cast<Bits*>(static_cast<const Bits*>(job_.x)) + offset, 0, stride},
          1, count, sizeof(Bits));
    return best_in_memory(stage, count);
  }

  const ReduceJob& job_;
  StridedCopy copy_;
  TwoPassSearch<Bits> two_passes_;
  ValueSearch<Bits> by_value_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
