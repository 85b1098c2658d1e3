/// The one element-wise kernel. An operation is a value that maps packs to a pack.
#pragma once

#include "hip/elementwise/lane_layout.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend {

/// A scalar rule as an operation.
template <class Out, class Rule>
struct EachElement {
  Rule rule;

  template <class In, int N, class... More>
  __device__ Pack<Out, N> operator()(Pack<In, N> first, More... more) const {
    Pack<Out, N> result{};
#pragma unroll
    for (int i = 0; i < N; ++i) result.set_bits(i, rule(first.bits(i), more.bits(i)...));
    return result;
  }
};

template <class Op, class Out, class In, int Inputs>
struct Map {
  using Widest = BitsOf<std::conditional_t<(sizeof(Out) > sizeof(In)), Out, In>>;
  static constexpr int n = pack_size<Widest>;

  Op op;
  LaneLayout<Widest> tiles;

  __device__ Pack<Out, n> apply(const Pack<In, n>& a, [[maybe_unused]] const Pack<In, n>& b) const {
    if constexpr (Inputs == 1) {
      return op(a);
    } else {
      return op(a, b);
    }
  }

  __device__ bool has_wide_path() const {
    const bool is_column = tiles.is_near[2] && tiles.tiling.column_stride(2) == 0;
    return tiles.is_direct(0) && tiles.is_direct(1) &&
           (Inputs == 1 || tiles.is_direct(2) || is_column);
  }

  /// Calls `load(slot)` for every whole slot before it waits for any.
  template <class Load>
  static __device__ void load_whole(const Slots<Widest>& slots, Pack<In, n>* packs, Load load) {
#pragma unroll
    for (int slot = 0; slot < packs_in_flight<Widest>; ++slot) {
      if (slots.is_whole(slot)) packs[slot] = load(slot);
    }
  }

  __device__ void map_whole_slots(const Slots<Widest>& slots) const {
    Pack<In, n> a[packs_in_flight<Widest>];
    Pack<In, n> b[packs_in_flight<Widest>];
    const auto row = [&](int operand, int slot) {
      return slots.template near_address<In>(operand, slot);
    };
    load_whole(slots, a,
               [&](int slot) { return load_wide<n, Access::non_temporal>(row(1, slot)); });
    if constexpr (Inputs == 2) {
      // Of two inputs, only the second is ever a broadcast column.
      if (!tiles.is_wide[2]) {
        load_whole(slots, b, [&](int slot) {
          return load_repeated<n>(slots.template near_address<In, 0>(2, slot));
        });
      } else if (tiles.is_broadcast_row) {
        load_whole(slots, b, [&](int slot) { return load_wide<n, Access::cached>(row(2, slot)); });
      } else {
        load_whole(slots, b,
                   [&](int slot) { return load_wide<n, Access::non_temporal>(row(2, slot)); });
      }
    }
#pragma unroll
    for (int slot = 0; slot < packs_in_flight<Widest>; ++slot) {
      if (slots.is_whole(slot))
        store_wide(slots.template near_address<Out>(0, slot), apply(a[slot], b[slot]));
    }
  }

  __device__ void map_any_slot(const Slots<Widest>& slots, int slot) const {
    const Pack<In, n> a = slots.template load<In>(1, slot);
    const Pack<Out, n> result = apply(a, Inputs == 2 ? slots.template load<In>(2, slot) : a);
    Out* to = slots.template address<Out>(0, slot);
    if (tiles.is_wide[0] && slots.is_whole(slot)) return store_wide(to, result);
    store_strided(to, tiles.tiling.column_stride(0), slots.count(slot), result);
  }
};

template <class Job>
__global__ NAN8_LAUNCH_BOUNDS void map_kernel(const Job job, int64_t first_block) {
  const Slots<typename Job::Widest> slots(job.tiles, first_block + blockIdx.x);
  const bool wide = job.has_wide_path();
  if (wide) job.map_whole_slots(slots);
  if (wide && !slots.has_ragged_edge()) return;
#pragma unroll 1
  for (int slot = 0; slot < packs_in_flight<typename Job::Widest>; ++slot) {
    if (slots.count(slot) > 0 && !(wide && slots.is_whole(slot))) job.map_any_slot(slots, slot);
  }
}

template <class Out, class In, int Inputs = 1, class Op>
void map(const nan8_context& context, const MapOperands& operands, const Op& op) {
  using Job = Map<Op, Out, In, Inputs>;
  const Job job{op, {operands, {sizeof(Out), sizeof(In), sizeof(In)}}};
  launch(context, map_kernel<Job>, job.tiles.tiling.count(), job);
}

}  // namespace nan8::gpu_backend
