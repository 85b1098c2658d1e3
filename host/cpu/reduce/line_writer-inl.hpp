/// Writes the results of a job without features, for `count` segments from number `first` on, whose
/// outputs are one stride apart. `index` has each winner's place in its segment, or -1.
#if defined(NAN8_CPU_REDUCE_LINE_WRITER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_LINE_WRITER_INL
#undef NAN8_CPU_REDUCE_LINE_WRITER_INL
#else
#define NAN8_CPU_REDUCE_LINE_WRITER_INL
#endif

#include <algorithm>

#include "host/cpu/simd/vectors-inl.hpp"
#include "host/plan/reduce/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Bits>
class LineWriter {
 public:
  explicit LineWriter(const ReduceJob& job) : job_(job) {}

  template <class Found>
  void write_indices(int64_t first, int64_t count, const Found* index) const {
    const int64_t offset = job_.results.offsets(first)[ReduceJob::in_indices];
    if (job_.index_bytes == 8) {
      write_indices(static_cast<int64_t*>(job_.indices) + offset, first, count, index);
    } else {
      write_indices(static_cast<int32_t*>(job_.indices) + offset, first, count, index);
    }
  }

  /// `offset(i)` says where in `x` the winner of the i-th segment lies.
  template <class Found, class Offset>
  void write_values(int64_t first, int64_t count, const Found* index, Offset offset) const {
    Bits* out = value_of(first);
    const int64_t stride = value_stride();
    const rules::Quiet<Bits> guard = job_.value_guard<Bits>();
    const auto empty = Bits(job_.empty);
    const Bits* x = job_.segments.positions > 0 ? static_cast<const Bits*>(job_.x) : &empty;
    for (int64_t i = 0; i < count; ++i) {
      // Empty segments come in no pattern, so a mask stands in for a branch.
      const int64_t if_empty = int64_t{index[i]} >> 63;
      const Bits value = x[offset(i) & ~if_empty];
      out[i * stride] = Bits((value & ~if_empty) | (empty & if_empty));
    }
    if (job_.indices != nullptr) return;
    for (int64_t i = 0; i < count; ++i) out[i * stride] = guard(out[i * stride]);
  }

  Bits* value_of(int64_t segment) const {
    return static_cast<Bits*>(job_.values) + job_.results.offsets(segment)[ReduceJob::in_values];
  }
  int64_t value_stride() const { return job_.results.axis[0].stride[ReduceJob::in_values]; }

 private:
  template <class Index, class Found>
  void write_indices(Index* out, int64_t first, int64_t count, const Found* index) const {
    const int64_t stride = job_.results.axis[0].stride[ReduceJob::in_indices];
    if (stride == 1 && !job_.absolute) {
      std::transform(index, index + count, out, [](Found i) { return Index(i); });
      prefetch_after(out, count, count * sizeof(Index));
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t base = job_.absolute && index[i] >= 0 ? job_.segments.offset(first + i) : 0;
      out[i * stride] = Index(uint64_t(base) + index[i]);
    }
  }

  const ReduceJob& job_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
