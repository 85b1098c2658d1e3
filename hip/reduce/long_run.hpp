/// A block's search of one contiguous run: wide loads, and one block reduction at the end.
#pragma once

#include "hip/reduce/reduction.hpp"

namespace nan8::gpu_backend {

/// The result is valid in thread 0, and its position counts from `x`.
template <class Bits>
__device__ inline Candidate search_long_run(const rules::Ordering<Bits>& ordering, const Bits* x,
                                            int count) {
  using Key = std::make_signed_t<Bits>;
  constexpr int n = pack_size<Bits>;
  constexpr int stride = tuning::workgroup_size * n;
  const int lane = int(threadIdx.x);
  const int body_begin = min_of((n - skew_of<n>(x)) % n, count);
  const int body_end = count - (count - body_begin) % n;

  Candidate best;
  const int first = body_begin + lane * n;
  if (first < body_end) {
    // The loop keeps only the best pack. Finding the element in it can wait.
    Key best_key = ordering.bottom;
    int best_at = first;
    Pack<Bits, n> best_pack = load_wide<n, Access::cached>(x + first);
    const auto meet = [&](Pack<Bits, n> pack, int at) {
      Key raw = ordering.bottom;
#pragma unroll
      for (int i = 0; i < n; ++i) raw = max_of(raw, ordering.raw_key(pack.bits(i)));
      const Key key = ordering.tie_nans(raw);
      if (key > best_key) {
        best_key = key;
        best_at = at;
        best_pack = pack;
      }
    };
    meet(best_pack, first);
    for (int next = first + stride; next < body_end; next += packs_in_flight<Bits> * stride) {
      int at[packs_in_flight<Bits>];
      Pack<Bits, n> packs[packs_in_flight<Bits>];
#pragma unroll
      for (int i = 0; i < packs_in_flight<Bits>; ++i) {
        at[i] = min_of(next + i * stride, body_end - n);  // seeing a pack twice changes nothing
        packs[i] = load_wide<n, Access::non_temporal>(x + uint32_t(at[i]));
      }
#pragma unroll
      for (int i = 0; i < packs_in_flight<Bits>; ++i) meet(packs[i], at[i]);
    }
    int within = 0;
#pragma unroll
    for (int i = n - 1; i >= 0; --i) {
      if (ordering.key(best_pack.bits(i)) == best_key) within = i;
    }
    best = {best_key, best_at + within};
  }
  const int edge = lane < body_begin ? lane : body_end + (lane - body_begin);
  if (edge < count) best = better(best, {ordering.key(x[edge]), edge});

  best = platform::workgroup_reduce(best, [](Candidate a, Candidate b) { return better(a, b); });
  __syncthreads();
  return best;
}

}  // namespace nan8::gpu_backend
