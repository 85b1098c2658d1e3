/// Which elements each lane of an element-wise kernel takes.
///
/// A row runs along axis 0 and is cut into packs. The packs of all rows are numbered one after the
/// other, and neighbouring lanes take neighbouring numbers, so no lane is idle whatever the rows'
/// length. A lane turns its number into offsets with one multiplication by a reciprocal for each
/// axis but the outermost. A dense call is a single row, and needs none.
///
/// The last pack of a row may be incomplete. Where it can, it moves left until it is whole: with
/// packs of 8, a row of 21 is covered by columns 0-7, 8-15 and 13-20. Columns 13 to 15 are then
/// written twice with the same values, and no lane needs narrow accesses.
#pragma once

#include <algorithm>

#include "hip/elementwise/parts.hpp"
#include "hip/runtime/memory.hpp"
#include "host/plan/divisor.hpp"

namespace nan8::gpu_backend {

/// A distance in bytes for each operand, modulo 2^32.
using ByteOffsets = std::array<uint32_t, max_operands>;

/// Where one pack lies. A lane beyond the end of the call gets a place that doesn't exist, but
/// whose offsets are valid, so that it can load without a branch.
struct Place {
  ByteOffsets offset;
  uint32_t column;  ///< before any move to the left; past the row's end if the pack doesn't exist
};

/// A kernel's argument. What a dense call reads comes first, in two cache lines. `outer_rank` and
/// `threads`, which are needed first, are in one each, so that both lines are fetched at once.
struct LaneLayout {
  struct OuterAxis {
    Divisor extent;
    ByteOffsets stride;
  };

  int32_t outer_rank;  ///< how many axes there are besides axis 0
  uint32_t columns;
  std::array<char*, max_operands> base;  ///< each operand's lowest address
  ByteOffsets origin;                    ///< from there to its first element
  ByteOffsets column_stride;
  uint32_t last_pack_column;
  uint32_t threads;        ///< in a workgroup
  uint32_t wide_mask = 0;  ///< a bit for each operand whose whole packs are single accesses
  uint32_t cached_mask;    ///< a bit for each operand that shouldn't bypass the cache
  int64_t first_position;

  uint32_t lanes;  ///< that have a pack
  Divisor packs_per_row;
  ByteOffsets outermost_stride{};
  uint32_t outermost_extent = 1;
  uint32_t outermost_section = 1;  ///< how far apart a lane's packs are along that axis
  uint32_t strip_columns = 0;
  OuterAxis inner_axes[max_rank - 1];  ///< those between axis 0 and the outermost

  /// For packs of `n` elements, of which each lane takes `packs_per_lane`.
  LaneLayout(const MapPart& part, int n, int packs_per_lane)
      : outer_rank(max_of(part.operands.axes.rank - 1, 0)),
        columns(uint32_t(part.operands.axes.axis[0].extent)),
        cached_mask(part.traffic() < tuning::non_temporal_bytes ? ~0U : 0),
        first_position(part.first_position) {
    for (int k = 0; k < max_operands; ++k) describe_operand(part, k, n);
    // In place, a pack that overlaps another might read what that one has written.
    const bool may_overlap =
        platform::has_unaligned_access && !part.operands.is_in_place() && columns >= uint32_t(n);
    last_pack_column = may_overlap ? columns - n : (columns - 1) / n * n;
    describe_axes(part, n, packs_per_lane);
    threads = packs_per_lane > 1 ? tuning::workgroup_size : threads_for_single_packs(part);
  }

  constexpr bool is_wide(int operand) const { return (wide_mask >> operand & 1) != 0; }
  constexpr bool is_cached(int operand) const { return (cached_mask >> operand & 1) != 0; }

  constexpr bool exists(const Place& place) const { return place.column < columns; }

  /// How many of a pack's first elements belong to the pack before it too.
  constexpr int overlap(const Place& place) const {
    return int(place.column - start(place.column));
  }

  /// How many elements a pack of `n` has.
  constexpr int count(const Place& place, uint32_t n) const {
    return int(min_of(columns - start(place.column), n));
  }

  /// This lane's `Packs` packs of `N` elements.
  template <int N, int Packs>
  __device__ std::array<Place, Packs> locate() const {
    const uint32_t workgroup_size = Packs > 1 ? tuning::workgroup_size : threads;
    const uint32_t first_lane = blockIdx.x * workgroup_size;
    if (outer_rank > 0) return in_rows<N, Packs>(first_lane + threadIdx.x);

    // In a single row, a workgroup takes one unbroken run of packs.
    std::array<Place, Packs> places;
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
      const uint32_t column = (first_lane * Packs + p * workgroup_size + threadIdx.x) * N;
      // Only calls with one pack to a lane have rows that run backward, and so an origin.
      places[p] = {moved(Packs == 1 ? origin : ByteOffsets{}, start(column), column_stride),
                   column};
    }
    return places;
  }

 private:
  /// With several rows, the outermost axis is cut into `Packs` sections, and a lane takes the same
  /// pack of each. So it divides only once. Only the last section may be shorter than the others.
  template <int N, int Packs>
  __device__ std::array<Place, Packs> in_rows(uint32_t lane) const {
    auto [outer, pack] = packs_per_row.divide(min_of(lane, lanes - 1));
    ByteOffsets offset = origin;
#pragma unroll 1
    for (int i = 0; i < outer_rank - 1; ++i) {
      const Divisor::Result along = inner_axes[i].extent.divide(outer);
      offset = moved(offset, along.remainder, inner_axes[i].stride);
      outer = along.quotient;
    }
    const uint32_t column = pack * N + (Packs == 1 ? outer * strip_columns : 0);
    offset = moved(moved(offset, start(column), column_stride), outer, outermost_stride);

    std::array<Place, Packs> places;
#pragma unroll
    for (int p = 0; p < Packs; ++p) {
      places[p] = {moved(offset, p * outermost_section, outermost_stride),
                   lane < lanes ? column : uint32_t{columns}};
    }
    if (Packs > 1 && outer + (Packs - 1) * outermost_section >= outermost_extent) {
      places[Packs - 1] = {offset, columns};
    }
    return places;
  }

  constexpr uint32_t start(uint32_t column) const { return min_of(column, last_pack_column); }

  static constexpr ByteOffsets moved(ByteOffsets from, uint32_t count, ByteOffsets stride) {
    for (int k = 0; k < max_operands; ++k) from[k] += count * stride[k];
    return from;
  }

  void describe_operand(const MapPart& part, int k, int n) {
    const Axes& axes = part.operands.axes;
    int64_t lowest = 0;
    for (int i = 0; i < axes.rank; ++i) {
      lowest += (axes.axis[i].extent - 1) * min_of<int64_t>(axes.axis[i].stride[k], 0);
      const bool is_read_again = i > 0 && axes.axis[i].stride[k] == 0;
      if (is_read_again) cached_mask |= 1U << k;
    }
    base[k] = static_cast<char*>(part.operands.data[k]) + lowest * part.bytes[k];
    origin[k] = uint32_t(-lowest * part.unit(k));
    column_stride[k] = uint32_t(axes.axis[0].stride[k] * part.unit(k));
    if (has_wide_packs(part.operands.data[k], axes, k, int(part.unit(k)), n)) wide_mask |= 1U << k;
  }

  /// With a transposed input, lanes that lay along a row would each touch another cache line of it.
  /// So the rows are cut into strips of a few packs, and the strips become the outermost axis. A
  /// workgroup then takes a narrow tile of many rows.
  void describe_axes(const MapPart& part, int n, int packs_per_lane) {
    const Axes& axes = part.operands.axes;
    const int64_t in_a_row = divide_up(columns, n);
    const int64_t in_a_strip =
        part.operands.transposed ? min_of<int64_t>(in_a_row, tuning::transposed_packs) : in_a_row;
    packs_per_row = Divisor(in_a_strip);
    if (part.operands.transposed) {
      ++outer_rank;
      strip_columns = uint32_t(in_a_strip * n);
      outermost_extent = uint32_t(divide_up(in_a_row, in_a_strip));
    } else {
      outermost_extent = uint32_t(outer_rank > 0 ? axes.axis[outer_rank].extent : in_a_row);
    }
    outermost_section = uint32_t(divide_up(outermost_extent, packs_per_lane));
    lanes = outermost_section * uint32_t(outer_rank > 0 ? in_a_strip : 1);

    for (int i = 1; i < axes.rank; ++i) {
      ByteOffsets& stride = i == outer_rank ? outermost_stride : inner_axes[i - 1].stride;
      for (int k = 0; k < max_operands; ++k) {
        stride[k] = uint32_t(axes.axis[i].stride[k] * part.unit(k));
      }
      if (i == outer_rank) continue;
      inner_axes[i - 1].extent = Divisor(axes.axis[i].extent);
      lanes *= uint32_t(axes.axis[i].extent);
    }
  }

  uint32_t threads_for_single_packs(const MapPart& part) const {
    const uint32_t most =
        part.operands.transposed ? tuning::largest_workgroup : tuning::workgroup_size;
    return std::clamp<uint32_t>(std::bit_floor(uint32_t(lanes / tuning::workgroups_to_spread)),
                                tuning::smallest_workgroup, most);
  }
};

}  // namespace nan8::gpu_backend
