/// The four neighbouring features that one lane reduces: their loads, leaders and results.
#pragma once

#include "hip/reduce/reduction.hpp"
#include "hip/reduce/tuning.hpp"

namespace nan8::gpu_backend {

template <class Bits>
using Leaders = std::array<Leader<Bits>, 4>;

/// Which operands have four features side by side in memory, to move in one access.
struct WideOperands {
  Flag x;
  Flag results;
};

/// No quad is partly empty. The last one along an axis moves back to overlap its neighbour, and on
/// an axis shorter than four the last feature repeats. A result that is written twice is the same.
template <class Bits, class Index>
class Quad {
  using Key = typename Keys<Bits>::Key;
  using Offsets = typename Reduction<Bits, Index>::Offsets;
  using enum ReduceJob::Operand;
  static constexpr bool is_compact = Reduction<Bits, Index>::is_compact;

 public:
  /// How many rows a lane loads before it waits. Over eight 64-bit addresses would take too many
  /// registers.
  static constexpr int batch =
      min_of(tuning::bytes_in_flight / (4 * int{sizeof(Bits)}), is_compact ? 16 : 8);

  __device__ Quad(const Reduction<Bits, Index>& r, WideOperands wide, Index number)
      : r_(r), keys_(r.keys.for_a_loop()), wide_(is_compact ? WideOperands{1, 1} : wide) {
    const auto extent = Index(axis().extent);
    const Index across = (extent + 3) >> 2;
    const Index outer = !is_compact && r.job.features.rank > 1 ? number / across : 0;
    first_ = outer * extent + max_of<Index>(min_of((number - outer * across) * 4, extent - 4), 0);
    offsets_ = is_compact ? Offsets{first_, first_, first_} : r.offsets_in(r.job.features, first_);
  }

  /// The number of the quad's feature `i` among all features.
  __device__ Index feature(int i) const { return first_ + along(i); }

  /// Takes on `count` rows, from 1 to a batch, which lie one stride apart unless they are gathered.
  /// The first is at `position` on the line, which the leaders know as `at`.
  __device__ void meet_rows(Leaders<Bits>& leaders, Index position, uint32_t at, int count) const {
    // A short batch is filled with its last row, which changes nothing when it is seen again.
    Index from[batch];
    if (r_.gathers) {
#pragma unroll
      for (int i = 0; i < batch; ++i)
        from[i] = r_.gathered_offset_of(position + min_of(i, count - 1)) + offsets_[in_x];
    } else {
      const auto stride = Index(r_.job.line.axis[0].stride[in_x]);
      const Index first = r_.plain_offset_of(position) + offsets_[in_x];
      const Index last = first + (count - 1) * stride;
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const Index wanted = first + i * stride;  // a compact call's strides aren't negative
        from[i] = is_compact ? min_of(wanted, last) : i < count ? wanted : last;
      }
    }

    Pack<Bits, 4> rows[batch];
    const auto load_rows = [&](auto load) {
#pragma unroll
      for (int i = 0; i < batch; ++i) rows[i] = load(r_.element(r_.x(), from[i]));
    };
    if (wide_.x) {
      load_rows([](const Bits* first) { return load_wide<4, Access::cached>(first); });
    } else {
      load_rows([&](const Bits* first) {
        return load_strided<4>(first, feature_stride(in_x), along(3) + 1);
      });
    }

    std::array<Key, batch> columns[4];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const std::array<Key, 4> keys = keys_.of(rows[i]);
#pragma unroll
      for (int f = 0; f < 4; ++f) columns[f][i] = keys[f];
    }
#pragma unroll
    for (int f = 0; f < 4; ++f) leaders[f].meet(columns[f], at);
  }

  /// The leaders' positions count from `origin`, and their indices from `index_origin`.
  __device__ void write(Index segment, const Leaders<Bits>& leaders, bool is_empty, Index origin,
                        Index index_origin) const {
    const ReduceJob& job = r_.job;
    const Offsets to = r_.offsets_in(job.results, segment);
    if (job.values != nullptr) {
      store<Bits>(job.values, in_values, to, [&](int i) {
        if (is_empty) return Bits(job.empty);
        return r_.value_of(leaders[i].key, [&] {
          return r_.offset_of(origin + Index(leaders[i].at)) + offsets_[in_x] +
                 along(i) * feature_stride(in_x);
        });
      });
    }
    const auto index = [&](int i) {
      return is_empty ? -1 : origin - index_origin + Index(leaders[i].at);
    };
    if (job.index_bytes == 8) store<int64_t>(job.indices, in_indices, to, index);
    if (job.index_bytes == 4) store<int32_t>(job.indices, in_indices, to, index);
  }

 private:
  __device__ const Axis& axis() const { return r_.job.features.axis[0]; }
  __device__ Index feature_stride(int operand) const {
    return is_compact ? 1 : Index(axis().stride[operand]);
  }
  __device__ int along(int i) const {
    return is_compact ? i : int(min_of<int64_t>(i, axis().extent - 1));
  }

  template <class T, class Result>
  __device__ void store(void* array, int operand, const Offsets& segment, Result result) const {
    T* to = r_.element(static_cast<T*>(array), segment[operand] + offsets_[operand]);
    T results[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) results[i] = T(result(i));
    if (wide_.results) {
      memcpy(to, results, sizeof(results));
      return;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) to[along(i) * feature_stride(operand)] = results[i];
  }

  const Reduction<Bits, Index>& r_;
  Keys<Bits> keys_;
  WideOperands wide_;
  Index first_;
  Offsets offsets_;
};

}  // namespace nan8::gpu_backend
