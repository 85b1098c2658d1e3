/// Writes a segment's results for a tile of features.
#if defined(NAN8_CPU_REDUCE_FEATURE_WRITER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_REDUCE_FEATURE_WRITER_INL
#undef NAN8_CPU_REDUCE_FEATURE_WRITER_INL
#else
#define NAN8_CPU_REDUCE_FEATURE_WRITER_INL
#endif

#include "host/cpu/reduce/feature_winners-inl.hpp"
#include "host/cpu/simd/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Some neighbouring features along the innermost axis, at every position of the line.
struct FeatureTile {
  Offsets origin;  ///< what its first feature adds to each operand's offset
  int64_t count;
};

template <class Bits>
class FeatureWriter {
 public:
  explicit FeatureWriter(const ReduceJob& job) : job_(job), guard_(job.value_guard<Bits>()) {}

  /// Indices count from the position `base`.
  HWY_INLINE void write(const FeatureTile& tile, int64_t segment, int64_t base,
                        const FeatureWinners<Bits>& winners) const {
    const Offsets row = job_.results.offsets(segment);
    if (job_.values != nullptr) {
      const auto guard = guard_;
      const auto empty = Bits(job_.empty);
      const Bits* value = winners.value;
      if (winners.count == 0) {
        fill<Bits>(job_.values, ReduceJob::in_values, tile, row, [=](int64_t) { return empty; });
      } else if (tile.count >= lanes<Bits> &&
                 job_.features.axis[0].stride[ReduceJob::in_values] == 1) {
        Bits* out = first_of<Bits>(job_.values, ReduceJob::in_values, tile, row);
        const int64_t last = tile.count - lanes<Bits>;
        const Quiet<Bits> quiet = vector_guard_;
        for (int64_t i = 0; i < last; i += lanes<Bits>)
          store<Bits>(quiet(load(value + i)), out + i);
        store<Bits>(quiet(load(value + last)), out + last);
      } else {
        fill<Bits>(job_.values, ReduceJob::in_values, tile, row,
                   [=](int64_t i) { return guard(value[i]); });
      }
    }
    if (job_.index_bytes == 8) write_indices<int64_t>(tile, base, row, winners);
    if (job_.index_bytes == 4) write_indices<int32_t>(tile, base, row, winners);
  }

 private:
  template <class Index>
  HWY_INLINE void write_indices(const FeatureTile& tile, int64_t base, const Offsets& row,
                                const FeatureWinners<Bits>& winners) const {
    const int64_t* position = winners.position;
    if (winners.count == 0) {
      fill<Index>(job_.indices, ReduceJob::in_indices, tile, row,
                  [](int64_t) { return Index{-1}; });
    } else {
      fill<Index>(job_.indices, ReduceJob::in_indices, tile, row,
                  [=](int64_t i) { return Index(position[i] - base); });
    }
  }

  template <class T>
  static HWY_INLINE T* first_of(void* output, int operand, const FeatureTile& tile,
                                const Offsets& row) {
    return static_cast<T*>(output) + row[operand] + tile.origin[operand];
  }

  template <class T, class Result>
  HWY_INLINE void fill(void* output, int operand, const FeatureTile& tile, const Offsets& row,
                       Result result) const {
    T* HWY_RESTRICT out = first_of<T>(output, operand, tile, row);
    const int64_t stride = job_.features.axis[0].stride[operand];
    const int64_t count = tile.count;
    for (int64_t i = 0; i < count; ++i) out[i * stride] = result(i);
  }

  const ReduceJob& job_;
  rules::Quiet<Bits> guard_;
  Quiet<Bits> vector_guard_{guard_};
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
