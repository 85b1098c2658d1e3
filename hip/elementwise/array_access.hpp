/// How an element-wise kernel reads and writes arrays: its two policies, its reader and its writer.
#pragma once

#include "hip/elementwise/lane_layout.hpp"

namespace nan8::gpu_backend {

/// For any call. A lane takes one pack, so a small call spreads over the most compute units, and
/// its result stays in the cache for the next kernel.
struct General {
  static constexpr int packs = 1;
  static constexpr int most_threads = tuning::largest_workgroup;
  static constexpr Access access = Access::cached;
  static constexpr bool has_only_wide_packs = false;
};

/// For a large call in which every pack is whole and is one access. A lane keeps several loads in
/// flight, and the data bypasses the cache.
struct Bulk {
  static constexpr int packs = tuning::bytes_in_flight / tuning::pack_bytes;
  static constexpr int most_threads = tuning::workgroup_size;
  static constexpr Access access = Access::non_temporal;
  static constexpr bool has_only_wide_packs = true;
};

/// The inputs after the first have a fast path for being broadcast, along a row or over rows.
constexpr bool may_be_broadcast(int operand) { return operand > 1; }

/// `layout` may have any number of packs to a lane.
inline bool suits_bulk(const LaneLayout& layout, const MapPart& part, int n) {
  const bool has_whole_packs = layout.last_pack_column + n == layout.columns;
  const int64_t extent = layout.outermost_extent;
  const bool has_all_sections = (Bulk::packs - 1) * divide_up(extent, Bulk::packs) < extent;
  bool suits = has_whole_packs && has_all_sections && !part.operands.transposed;
  int64_t traffic = 0;
  for (int k = 0; k < max_operands; ++k) {
    suits &= part.bytes[k] == 0 || layout.is_wide(k) ||
             (may_be_broadcast(k) && layout.column_stride[k] == 0);
    traffic += part.operands.axes.size() * part.bytes[k];
  }
  return suits && traffic >= tuning::bulk_bytes;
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
    return Policy::has_only_wide_packs || (layout.is_wide(operand) && count(place) == N);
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
  const auto read_each = [&](auto read) {
#pragma unroll
    for (int p = 0; p < Policy::packs; ++p) packs[p] = read(places[p]);
  };
  if (may_be_broadcast(operand) && layout.column_stride[operand] == 0) {
    read_each([&](const Place& place) { return load_repeated<N>(input.at(place)); });
  } else if (Policy::access != Access::cached && may_be_broadcast(operand) &&
             layout.is_reused(operand)) {
    keep_branch();
    read_each([&](const Place& place) { return load_wide<N, Access::cached>(input.at(place)); });
    keep_branch();
  } else {
    read_each([&](const Place& place) {
      return input.is_one_access(place)
                 ? load_wide<N, Policy::access>(input.at(place))
                 : load_strided<N>(input.at(place), input.stride(), input.count(place));
    });
  }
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
#pragma unroll
    for (int p = 0; p < Policy::packs; ++p) {
      const Place& place = places[p];
      if (!layout.exists(place)) continue;
      if (output.is_one_access(place)) {
        store_wide<Policy::access>(output.at(place), results[p]);
      } else {
        store_strided(output.at(place), output.stride(), output.count(place), results[p]);
      }
    }
  }
};

}  // namespace nan8::gpu_backend
