/// The one kernel that applies scales. A block holds a tile in registers while it measures or
/// reads the scales, so the input crosses the memory bus once. An operation is a value with:
///
///   using In, Out;
///   float factor(uint32_t good_scale);
///   Pack<Out, N> operator()(Pack<In, N>, Factors<N>);
///   Pack<Out, N> quickly(Pack<In, N>, Factors<N>, uint32_t& greatest);
///   uint32_t last_usual;                    `quickly` is right unless it raises `greatest` past
///   this uint32_t choose_scale(uint32_t amax);   if it can measure
#pragma once

#include "hip/quantize/amax.hpp"
#include "hip/quantize/layout.hpp"
#include "hip/quantize/tuning.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend {

template <int N>
using Factors = std::array<float, size_t{N}>;

template <class Op>
struct ScaledMap {
  using In = typename Op::In;
  using Out = typename Op::Out;
  static constexpr int n = pack_size<std::conditional_t<sizeof(In) == 1, Out, In>>;

  Op op;
  Pass pass;
  PanelLayout layout;
  TileGrid tiles;
  std::array<void*, max_operands> data;
  DType scale_type;

  ScaledMap(const Op& op, const ScaledOperands& operands)
      : op(op),
        pass{.measures = 0, .applies = 1},
        layout(operands, n, {sizeof(Out), sizeof(In)}),
        tiles(operands.axes, layout.columns, layout.rows, operands.block),
        data(operands.data),
        scale_type(operands.scale_type) {}
};

/// Each block's greatest key, and later its factor.
__device__ inline uint32_t* scale_table() {
  __shared__ uint32_t entries[1 << tuning::tile_scale_bits];
  return entries;
}

/// A pack has one scale, or one for each column.
template <class Op, int Scales>
class PanelWork {
  using In = typename Op::In;
  using Out = typename Op::Out;
  using enum ScaledOperands::Operand;
  static constexpr int n = ScaledMap<Op>::n;
  using Slots = PanelSlots<n>;
  static constexpr bool can_measure = sizeof(In) > 1;

  /// float64 wouldn't fit. Like strided data it is read twice, the second time from the cache.
  static constexpr bool can_hold = sizeof(In) < 8 && sizeof(Out) < 8;

 public:
  __device__ PanelWork(const ScaledMap<Op>& job, int64_t index)
      : job_(job),
        layout_(job.layout),
        tile_(job.tiles[index]),
        slots_(layout_, tile_),
        from_(line_of<const In>(in)),
        entries_(slots_.entries(scale_table())),
        held_count_(can_hold && layout_.suits_registers() ? slots_.count_with(n) : 0) {}

  __device__ void run() {
    for_held_slots(from_, [&](int slot, const In* at) {
      held_[slot] = load_wide<n, Access::non_temporal>(at);
    });
    if constexpr (can_measure) {
      if (job_.pass.measures) measure();
    }
    exchange_scales();
    if (!job_.pass.applies) return;
    __syncthreads();
    apply();
  }

 private:
  template <class T>
  __device__ auto line_of(int operand) const {
    return slots_.line(static_cast<T*>(job_.data[operand]) + tile_.origin[operand],
                       job_.tiles.column_stride(operand), job_.tiles.row_stride(operand));
  }

  template <class Line, class F>
  __device__ void for_held_slots([[maybe_unused]] Line line, [[maybe_unused]] F f) const {
    if constexpr (can_hold) {
#pragma unroll
      for (int slot = 0; slot < Slots::most; ++slot) {
        if (slot < held_count_) f(slot, line.first);
        line.first += line.step;  // cheaper than a multiplication
      }
    }
  }

  /// Loads each slot from `first` on, whatever its stride and size.
  template <class F>
  __device__ void for_slots_from(int first, F f) const {
#pragma unroll 1
    for (int slot = first; slot < slots_.count_with(1); ++slot) {
      const int size = slots_.size(slot);
      f(slot, layout_.is_wide[in] && size == n
                  ? load_wide<n, Access::cached>(from_[slot])
                  : load_strided<n>(from_[slot], job_.tiles.column_stride(in), size));
    }
  }

  template <class F>
  __device__ void for_entries(F f) const {
    const int rows = ((int(tile_.rows) - 1) >> layout_.block_row_bits) + 1;
#pragma unroll 1
    for (int entry = int(threadIdx.x); entry < rows << layout_.table_bits;
         entry += tuning::workgroup_size) {
      f(entry);
    }
  }

  __device__ void measure() const {
    for_entries([](int entry) { scale_table()[entry] = AmaxKey<In>::zero; });
    __syncthreads();
    const bool share_entries = Scales > 1 || entries_.are_shared();
    GreatestKeys<Scales> greatest;
    for_held_slots(from_, [&](int slot, const In*) {
      greatest.meet(held_[slot]);
      if (!share_entries) greatest.hand_in(entries_[slot]);
    });
    if (held_count_ > 0 && share_entries) greatest.hand_in(entries_[0]);
    for_slots_from(held_count_, [&](int slot, Pack<In, n> pack) {
      greatest.meet(pack);
      greatest.hand_in(entries_[slot]);
    });
    __syncthreads();
  }

  __device__ void exchange_scales() const {
    for_entries([&](int entry) {
      const int column = entry & ((1 << layout_.table_bits) - 1);
      if (column << layout_.block_column_bits >= int(tile_.columns)) return;
      const int64_t offset = tile_.origin[scales] + column * job_.tiles.column_stride(scales) +
                             (entry >> layout_.table_bits) * job_.tiles.row_stride(scales);
      uint32_t scale = 0;
      if constexpr (can_measure) {
        if (job_.pass.measures)
          scale = job_.op.choose_scale(AmaxKey<In>::magnitude(scale_table()[entry]));
      }
      with_scale_type(job_.scale_type, [&]<class Scale>(Scale) {
        using Stored = BitsOf<Scale>;
        Stored* place = static_cast<Stored*>(job_.data[scales]) + offset;
        const auto stored = rules::stored_scale<Stored>(scale);
        if (!can_measure || !job_.pass.measures) {
          scale = rules::read_scale<Scale>(*place);
        } else if (job_.pass.applies) {
          *place = stored;
        } else if (*place < stored) {  // a stale value costs only a needless atomic
          platform::atomic_max(place, stored);
        }
      });
      scale_table()[entry] = !can_measure || rules::is_good_scale(scale)
                                 ? rules::bits_of(job_.op.factor(scale))
                                 : rules::f32::nan;
    });
  }

  __device__ Factors<n> factors(int slot) const {
    Factors<n> factors;
#pragma unroll
    for (int i = 0; i < n; ++i) factors[i] = rules::as_float(entries_[slot][i % Scales]);
    return factors;
  }

  __device__ void apply() const {
    const Op op = job_.op;  // or each slot would load it again
    const auto to = line_of<Out>(out);
    uint32_t greatest = 0;
    const Factors<n> shared = held_count_ > 0 ? factors(0) : Factors<n>{};
    for_held_slots(to, [&](int slot, Out* at) {
      store_wide(at, op.fast_path(held_[slot], Scales > 1 ? shared : factors(slot), greatest));
    });
    for_slots_from(greatest <= op.last_usual ? held_count_ : 0, [&](int slot, Pack<In, n> pack) {
      const Pack<Out, n> result = op(pack, factors(slot));
      if (layout_.is_wide[out] && slots_.size(slot) == n) return store_wide(to[slot], result);
      store_strided(to[slot], job_.tiles.column_stride(out), slots_.size(slot), result);
    });
  }

  const ScaledMap<Op>& job_;
  const PanelLayout& layout_;
  Tile tile_;
  Slots slots_;
  typename Slots::template Line<const In> from_;
  typename Slots::Entries entries_;
  int held_count_;
  Pack<In, n> held_[Slots::most];
};

/// It holds a tile in registers, so fewer blocks fit than usual.
template <class Op, int Scales>
__global__ __launch_bounds__(tuning::workgroup_size) void scaled_kernel(const ScaledMap<Op> job,
                                                                        int64_t first_block) {
  PanelWork<Op, Scales>(job, first_block + blockIdx.x).run();
}

template <class Op>
void launch(const nan8_context& context, const ScaledMap<Op>& job) {
  const auto kernel =
      job.layout.is_per_column() ? scaled_kernel<Op, ScaledMap<Op>::n> : scaled_kernel<Op, 1>;
  launch(context, kernel, job.tiles.count(), job);
}

}  // namespace nan8::gpu_backend
