/// What all reduction kernels take as their argument, and how they write a result.
#pragma once

#include "hip/reduce/leader.hpp"
#include "host/plan/reduce/job.hpp"

namespace nan8::gpu_backend {

/// The workspace: what each share found in the two segments of which it may have only a part.
/// Its head is the first segment that ends in it, and its tail the one still open when it stops.
/// carries.hpp puts the parts together.
struct Carries {
  int64_t* first_segment = nullptr;  ///< [share]
  Candidate* heads = nullptr;        ///< [share][feature]; null if the call has no carries
  Candidate* tails = nullptr;        ///< [share][feature]

  __device__ bool are_needed() const { return heads != nullptr; }
};

/// `Index` counts positions, segments and offsets in memory. With int64_t any call works. int32_t
/// is for a compact call, as most are: its arrays are under 4 GiB, its features and results each
/// form one axis, and neighbouring elements lie side by side. A GPU has no 64-bit multiplication,
/// minimum or select, so that saves about a third of a small call's instructions.
template <class Bits, class Index>
struct Reduction {
  using Key = typename Keys<Bits>::Key;
  using Offsets = std::array<Index, ReduceJob::operand_count>;
  static constexpr bool is_compact = sizeof(Index) == 4;

  Keys<Bits> keys;
  BasicSegments<Index> segments;
  Carries carries;
  rules::Quiet<Bits> value_guard;
  Index feature_count;
  Flag gathers;
  ReduceJob job;

  explicit Reduction(const ReduceJob& job, const Carries& carries)
      : keys(job.order),
        segments{Index(job.segments.count),         Index(job.segments.positions),
                 Index(job.segments.length),        job.segments.offsets,
                 Index(job.segments.offset_stride), job.segments.offset_bytes},
        carries(carries),
        value_guard(job.value_guard<Bits>()),
        feature_count(Index(job.features.size())),
        gathers(bool(job.gathered.rows)),
        job(job) {}

  /// `array + offset`. An access adds an unsigned 32-bit number of bytes to an address for free.
  template <class T>
  static __device__ T* element(T* array, Index offset) {
    if constexpr (!is_compact) return array + offset;
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(array) +
                                uint32_t(offset) * uint32_t{sizeof(T)});
  }

  /// Axes::offsets, without its loop where there is only one axis.
  static __device__ Offsets offsets_in(const Axes& axes, Index index) {
    Offsets offsets;
    for (size_t k = 0; k < offsets.size(); ++k) offsets[k] = index * Index(axes.axis[0].stride[k]);
    if constexpr (!is_compact) {
      if (axes.rank > 1) [[unlikely]] {
        const auto all = axes.offsets(index);
        for (size_t k = 0; k < offsets.size(); ++k) offsets[k] = all[k];
      }
    }
    return offsets;
  }

  __device__ const Bits* x() const { return static_cast<const Bits*>(job.x); }

  /// Where a position of the line lies in `x`, unless the call gathers.
  __device__ Index plain_offset_of(Index position) const {
    return offsets_in(job.line, position)[ReduceJob::in_x];
  }

  /// The same if it does. A bad row stands for the last one, so that the access stays inside `x`.
  __device__ Index gathered_offset_of(Index position) const {
    const GatheredRows& gathered = job.gathered;
    using Unsigned = std::make_unsigned_t<Index>;
    Unsigned row = 0;
    if constexpr (is_compact) {
      // A good row fits in its low word, whichever type it has.
      const auto words = Index(gathered.stride * (gathered.rows.bytes / 4));
      row = *element(static_cast<const uint32_t*>(gathered.rows.data), position * words);
    } else {
      row = gathered.rows[position * gathered.stride];
    }
    return Index(min_of(row, Unsigned(gathered.count - 1))) *
           Index(job.line.axis[0].stride[ReduceJob::in_x]);
  }

  __device__ Index offset_of(Index position) const {
    return gathers ? gathered_offset_of(position) : plain_offset_of(position);
  }

  /// The value of a winner. Its key usually says what that is, which spares a trip to memory.
  /// Otherwise it is read from the offset that `find` gives.
  template <class Find>
  __device__ Bits value_of(Key key, Find find) const {
    if (keys.is_shared(key)) [[unlikely]]
      return value_guard(*element(x(), find()));
    return keys.code_of(key);
  }

  /// What a segment's indices count from.
  __device__ Index index_origin(Index segment) const {
    return job.absolute ? 0 : segments.start(segment);
  }

  __device__ void write_value(const Offsets& to, Bits value) const {
    *element(static_cast<Bits*>(job.values), to[ReduceJob::in_values]) = value;
  }

  __device__ void write_index(const Offsets& to, Index index) const {
    const Index offset = to[ReduceJob::in_indices];
    if (job.index_bytes == 8) {
      *element(static_cast<int64_t*>(job.indices), offset) = index;
    } else if (job.indices != nullptr) {
      *element(static_cast<int32_t*>(job.indices), offset) = int32_t(index);
    }
  }
};

/// An empty range's key is left as it is: carries.hpp goes by the position.
template <class Bits, class Index>
__device__ inline Candidate as_candidate(Leader<Bits> leader, Index origin) {
  return {leader.key, leader.at == leader.nowhere ? Candidate::nowhere : origin + Index(leader.at)};
}

}  // namespace nan8::gpu_backend
