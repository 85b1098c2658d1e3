/// What all top-k kernels take as their argument, and how they find a row and write its winners.
#pragma once

#include "hip/topk/entry.hpp"
#include "host/plan/topk/job.hpp"

namespace nan8::gpu_backend {

template <class Bits>
struct Selection {
  Keys<Bits> keys;
  ColumnBits columns;
  Flag is_dense;  ///< whether a row is contiguous, and holds a pack
  Flag by_index;
  uint32_t relative;  ///< all ones if indices count from a row's `begin`
  TopKJob job;

  explicit Selection(const TopKJob& job, int pack)
      : keys(job.order),
        columns(job.length),
        is_dense(job.along[TopKJob::in_x] == 1 && job.length >= pack),
        by_index(job.by_index),
        relative(job.relative ? ~0U : 0),
        job(job) {}

  __device__ int k() const { return int(job.k); }
};

/// One row of a call: where it lies, and the columns [begin, end) that take part.
template <class Bits>
class Row {
  using E = Entries<Bits>;
  using enum TopKJob::Operand;

 public:
  uint32_t begin = 0;
  uint32_t end;

  __device__ Row(const Selection<Bits>& s, int64_t number) : end(uint32_t(s.job.length)), s_(s) {
    const TopKJob& job = s.job;
    for (const int k : {in_x, in_values, in_indices})
      offsets_[k] = number * job.rows.axis[0].stride[k];
    if (job.rows.rank > 1) [[unlikely]]
      offsets_ = job.rows.offsets(number);
    if (job.begin || job.end) {
      const TopKJob::Range given = job.given_range(number);
      const TopKJob::Range range = job.clamped(given);
      if (job.bad_offsets != nullptr && (range.begin != given.begin || range.end != given.end))
        *job.bad_offsets = 1;
      begin = uint32_t(range.begin);
      end = uint32_t(range.end);
    }
  }

  __device__ int64_t stride() const { return s_.job.along[in_x]; }

  __device__ const Bits* element(int64_t column) const { return first() + column * stride(); }
  __device__ const Bits* first() const {
    return static_cast<const Bits*>(s_.job.x) + offsets_[in_x];
  }

  /// Writes winner number `place`, which is `none` where the row has run out. Its value comes from
  /// the cache, since a key tells neither a NaN's payload nor a zero's sign.
  __device__ void write(int place, typename E::Entry winner) const {
    const TopKJob& job = s_.job;
    const bool is_padding = uint32_t(winner) == 0;
    const uint32_t column = s_.columns.column(uint32_t(winner));
    if (job.values != nullptr) {
      auto value = Bits(job.padding);
      if (!is_padding) [[likely]]
        value = *element(column);
      static_cast<Bits*>(job.values)[offset(in_values, place)] = value;
    }
    const auto index = is_padding ? -1 : int32_t(column - (begin & s_.relative));
    if (job.index_bytes == 8) {
      static_cast<int64_t*>(job.indices)[offset(in_indices, place)] = index;
    } else {
      static_cast<int32_t*>(job.indices)[offset(in_indices, place)] = index;
    }
  }

 private:
  __device__ int64_t offset(int operand, int place) const {
    return offsets_[operand] + uint32_t(place) * s_.job.along[operand];
  }

  const Selection<Bits>& s_;
  Offsets offsets_;
};

}  // namespace nan8::gpu_backend
