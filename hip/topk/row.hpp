/// What all top-k kernels take as their argument, and how they read a row and write its winners.
#pragma once

#include "hip/reduce/leader.hpp"
#include "hip/topk/entry.hpp"
#include "hip/topk/tuning.hpp"
#include "host/plan/topk/job.hpp"

namespace nan8::gpu_backend {

template <class Bits>
struct Selection {
  Keys<Bits> keys;
  ColumnBits columns;
  Flag by_index;
  Flag relative;
  TopKJob job;

  explicit Selection(const TopKJob& job)
      : keys(job.order),
        columns(job.length),
        by_index(job.by_index),
        relative(job.relative),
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
      static_cast<Bits*>(job.values)[offset(in_values, place)] =
          is_padding ? Bits(job.padding) : *element(column);
    }
    const auto index = is_padding ? -1 : int32_t(column - (s_.relative ? begin : 0));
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

/// The elements that a lane holds at one time: a few packs of `N`, a fixed distance apart.
template <class Bits, int N>
class Batch {
  using E = Entries<Bits>;

 public:
  static constexpr int most_packs = tuning::batch_size / N;

  /// Loads `packs` packs, from column `first` on, and keeps the elements in [begin, end). All lanes
  /// of the wave have the same `packs`. A pack that sticks out of the row moves inside it, so that
  /// all loads are in flight together, with no branch between them.
  __device__ Batch(const Selection<Bits>& s, const Row<Bits>& row, uint32_t begin, uint32_t end,
                   int64_t first, int distance, int packs)
      : packs_(packs), fall_(s.columns.fall()) {
    const auto length = uint32_t(s.job.length);
    const uint32_t last_start = max_of(end, uint32_t{N}) - N;
    const auto wanted = [&](int p) { return uint32_t(max_of<int64_t>(first + p * distance, 0)); };
    const auto start = [&](int p) { return min_of(wanted(p), last_start); };

    Pack<Bits, N> loaded[most_packs];
    if (row.stride() == 1 && length >= N) {
      for_packs([&](int p) {
        const Bits* from = row.first() + start(p);
        loaded[p] = allows_wide_access(reinterpret_cast<uintptr_t>(from), N * sizeof(Bits))
                        ? load_wide<N, Access::cached>(from)
                        : load_strided<N>(from, 1, N);
      });
    } else {
      for_packs([&](int p) {
        loaded[p] = load_strided<N>(row.element(start(p)), row.stride(), min_of<int>(length, N));
      });
    }

    const Keys<Bits> keys = s.keys.for_a_loop();
    for_packs([&](int p) {
      keys_[p] = keys.of(loaded[p]);
      low_words_[p] = s.columns.low_word(start(p));
      // A pack that has moved holds elements that belong to its neighbour.
      const auto within = [&](uint32_t column) {
        return min_of(max_of(column, start(p)) - start(p), uint32_t{N});
      };
      const uint32_t from = within(max_of(begin, wanted(p)));
      const uint32_t to = within(min_of(end, uint32_t(first + p * distance + N)));
      if (from == 0 && to == N) [[likely]]
        return;
      absent_ |= (~(~0U << from) | (~0U << to & ~(~0U << N))) << p * N;
    });
  }

  /// Calls `f(bit, entry)` for each element, present or not. Elements have bits of their own.
  template <class F>
  __device__ void for_each(F f) const {
    for_packs([&](int p) {
#pragma unroll
      for (int i = 0; i < N; ++i)
        f(1U << (p * N + i), E::make(keys_[p][i], low_words_[p] - i * fall_));
    });
  }

  /// The bits of the elements that don't count.
  __device__ uint32_t absent() const { return absent_; }

 private:
  template <class F>
  __device__ void for_packs(F f) const {
    for_first<most_packs>(packs_, f);
  }

  int packs_;
  uint32_t fall_;
  uint32_t absent_ = 0;
  std::array<typename E::Key, N> keys_[most_packs];
  uint32_t low_words_[most_packs];
};

}  // namespace nan8::gpu_backend
