/// How an element-wise kernel reads and writes arrays: its two policies, its reader and its writer.
#pragma once

#include "hip/elementwise/lane_layout.hpp"

namespace nan8::gpu_backend {

/// The policy for any call. A lane takes one pack, so that a small call spreads over many compute
/// units. Every access is cached.
struct General {
  static constexpr int packs = 1;
  static constexpr int most_threads = tuning::largest_workgroup;
  static constexpr bool is_bulk = false;
};

/// The policy for a large call in which every pack is whole and is one access. A lane keeps several
/// loads in flight, and the layout says which operands bypass the cache.
struct Bulk {
  static constexpr int packs = tuning::bytes_in_flight / tuning::pack_bytes;
  static constexpr int most_threads = tuning::workgroup_size;
  static constexpr bool is_bulk = true;
};

/// The inputs after the first have a fast path for one value that serves a whole row.
constexpr bool may_be_broadcast(int operand) { return operand > 1; }

/// `layout` may have any number of packs to a lane.
inline bool suits_bulk(const LaneLayout& layout, const MapPart& part, int n) {
  const bool has_whole_packs = layout.last_pack_column + n == layout.columns;
  const int64_t extent = layout.outermost_extent;
  const bool has_all_sections = (Bulk::packs - 1) * divide_up(extent, Bulk::packs) < extent;
  bool suits = has_whole_packs && has_all_sections && !part.operands.transposed;
  for (int k = 0; k < max_operands; ++k) {
    suits &= part.bytes[k] == 0 || layout.is_wide(k) ||
             (may_be_broadcast(k) && layout.column_stride[k] == 0);
  }
  return suits && part.traffic() >= tuning::bulk_bytes;
}

/// One operand's elements, by place.
template <class Policy, class T, int N>
struct OperandView {
  const LaneLayout& layout;
  int operand;

  __device__ T* at(const Place& place) const {
    return reinterpret_cast<T*>(layout.base[operand] + place.offset[operand]);
  }

  __device__ bool is_one_access(const Place& place) const {
    return Policy::is_bulk || (layout.is_wide(operand) && count(place) == N);
  }

  /// Calls `access` with this operand's cache hint, as a std::integral_constant.
  template <class F>
  __device__ void with_cache_hint(F access) const {
    if (Policy::is_bulk && !layout.is_cached(operand)) {
      keep_branch();
      access(std::integral_constant<Access, Access::non_temporal>{});
      keep_branch();
    } else {
      access(std::integral_constant<Access, Access::cached>{});
    }
  }

  __device__ int count(const Place& place) const { return layout.count(place, N); }

  __device__ int64_t stride() const {
    return int32_t(layout.column_stride[operand]) / int32_t{sizeof(T)};
  }
};

template <class Policy>
using Places = std::array<Place, Policy::packs>;

/// Starts all of a lane's loads from one input, and waits for none.
template <class Policy, class T, int N>
__device__ inline std::array<Pack<T, N>, Policy::packs> read_array(const LaneLayout& layout,
                                                                   int operand,
                                                                   const Places<Policy>& places) {
  const OperandView<Policy, const T, N> input{layout, operand};
  std::array<Pack<T, N>, Policy::packs> packs;
  if (may_be_broadcast(operand) && layout.column_stride[operand] == 0) {
#pragma unroll
    for (int p = 0; p < Policy::packs; ++p) packs[p] = load_repeated<N>(input.at(places[p]));
    return packs;
  }
  input.with_cache_hint([&]<class Hint>(Hint) {
#pragma unroll
    for (int p = 0; p < Policy::packs; ++p) {
      const Place& place = places[p];
      packs[p] = input.is_one_access(place)
                     ? load_wide<N, Hint::value>(input.at(place))
                     : load_strided<N>(input.at(place), input.stride(), input.count(place));
    }
  });
  return packs;
}

/// A writer takes all of a lane's results. This one stores them in operand 0.
struct ArrayWriter {
  template <class Policy, class T, int N>
  __device__ void write(const LaneLayout& layout, const Places<Policy>& places,
                        Pack<T, N> (&results)[Policy::packs]) const {
    const OperandView<Policy, T, N> output{layout, 0};
#pragma unroll
    for (Pack<T, N>& result : results) settle(result);
    output.with_cache_hint([&]<class Hint>(Hint) {
#pragma unroll
      for (int p = 0; p < Policy::packs; ++p) {
        const Place& place = places[p];
        if (!layout.exists(place)) continue;
        if (output.is_one_access(place)) {
          store_wide<Hint::value>(output.at(place), results[p]);
        } else {
          store_strided(output.at(place), output.stride(), output.count(place), results[p]);
        }
      }
    });
  }
};

}  // namespace nan8::gpu_backend
