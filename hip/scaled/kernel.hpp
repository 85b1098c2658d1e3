/// The one kernel that applies scales. A block holds a panel in registers while it measures or
/// reads the scales, so the input crosses the memory bus once. An operation is a value with:
///
///   using In, Out;
///   float factor(uint32_t good_scale);
///   Pack<Out, N> operator()(Pack<In, N>, Factors<N>);                  any elements and factors
///   bool try_quickly(Pack<In, N>, Factors<N>, Pack<Out, N>& result);   the usual ones
///   uint32_t choose_scale(uint32_t amax);                              if it can measure
#pragma once

#include "hip/launch.hpp"
#include "hip/scaled/layout.hpp"
#include "nan8/device.hpp"

namespace nan8::gpu_backend {

template <int N>
using Factors = std::array<float, size_t{N}>;

/// A finite float64 stays finite, and a NaN keeps its sign.
template <class T>
__device__ inline uint32_t float32_bits(BitsOf<T> x) {
  if constexpr (sizeof(T) == 8) {
    constexpr rules::Format from = rules::format_of(DType::float64);
    const uint64_t magnitude = x & from.magnitude_mask();
    const uint32_t ceiling = magnitude < from.highest() ? rules::f32::largest : rules::f32::nan;
    const uint32_t rounded = rules::bits_of(float(std::bit_cast<double>(magnitude)));
    return min_of(rounded, ceiling) | (uint32_t(x >> 32) & rules::f32::sign);
  } else {
    return rules::bits_of(device::detail::to_float<T>(x));
  }
}

template <class Op>
struct ScaledMap {
  using In = typename Op::In;
  using Out = typename Op::Out;
  static constexpr int n = pack_size<std::conditional_t<sizeof(In) == 1, Out, In>>;

  Op op;
  Pass pass;
  PanelLayout layout;
  Panels panels;
  std::array<void*, max_operands> data;
  int32_t scale_bytes;

  ScaledMap(const Op& op, const ScaledOperands& operands)
      : op(op),
        pass{.measures = 0, .applies = 1},
        layout(operands, n, {sizeof(Out), sizeof(In)}),
        panels(operands, layout.columns, layout.rows),
        data(operands.data),
        scale_bytes(operands.scale_bytes) {}
};

template <class Op>
class PanelWork {
  using In = typename Op::In;
  using Out = typename Op::Out;
  using enum ScaledOperands::Operand;
  static constexpr int n = ScaledMap<Op>::n;
  static constexpr int slot_count = PanelSlots<n>::count;
  static constexpr bool can_measure = sizeof(In) > 1;

  /// float64 wouldn't fit. Like strided data it is read twice, the second time from the cache.
  static constexpr bool can_hold = sizeof(In) < 8 && sizeof(Out) < 8;

 public:
  __device__ PanelWork(const ScaledMap<Op>& job, int64_t index)
      : job_(job),
        slots_(job.layout, job.panels, index),
        holds_(can_hold && job.layout.is_wide[in] && job.layout.is_wide[out]) {}

  __device__ void run() const {
    Pack<In, n> held[slot_count] = {};
    if (holds_) {
#pragma unroll
      for (int slot = 0; slot < slot_count; ++slot) {
        if (slots_.is_whole(slot))
          held[slot] = load_wide<n, Access::stream>(address<In>(in, slot, 1));
      }
    }
    if constexpr (can_measure) {
      if (job_.pass.measures) measure(held);
    }
    with_stored_scale(job_.scale_bytes, [&]<class Stored>(Stored) { exchange_scales<Stored>(); });
    if (!job_.pass.applies) return;
    __syncthreads();

    uint32_t left_over = 0;
    if (holds_) {
#pragma unroll
      for (int slot = 0; slot < slot_count; ++slot) {
        if (!slots_.is_whole(slot)) continue;
        Pack<Out, n> result{};
        if (!job_.op.try_quickly(held[slot], factors(slot), result)) left_over |= 1U << slot;
        if ((left_over >> slot & 1) == 0) store_wide(address<Out>(out, slot, 1), result);
      }
    }
    for_slots_not_held(left_over, [&](int slot, Pack<In, n> pack) {
      const Pack<Out, n> result = job_.op(pack, factors(slot));
      const int64_t stride = job_.panels.column_stride(out);
      Out* to = address<Out>(out, slot, stride);
      if (job_.layout.is_wide[out] && slots_.is_whole(slot)) return store_wide(to, result);
      store_strided(to, stride, slots_.size(slot), result);
    });
  }

 private:
  /// Each block's greatest key, and later its factor.
  static __device__ uint32_t* table() {
    __shared__ uint32_t entries[1 << tuning::panel_scale_bits];
    return entries;
  }

  /// Twice a magnitude, raised until NaN and Inf wrap around to below zero's key.
  static constexpr uint32_t key_of_zero = 2 * (rules::f32::sign - rules::f32::infinity);
  static __device__ uint32_t key_of(BitsOf<In> x) { return 2 * float32_bits<In>(x) + key_of_zero; }

  template <class T>
  __device__ T* address(int operand, int slot, int64_t column_stride) const {
    return slots_.template address<T>(job_.data[operand], operand, slot, column_stride);
  }

  __device__ int entry_count() const {
    return (((int(slots_.panel().rows) - 1) >> job_.layout.block_row_bits) + 1)
           << job_.layout.table_bits;
  }

  template <class F>
  __device__ void for_slots_not_held(uint32_t also, F f) const {
    if (holds_ && !slots_.has_ragged_edge() && also == 0) return;
    const int64_t stride = job_.panels.column_stride(in);
#pragma unroll 1
    for (int slot = 0; slot < slot_count; ++slot) {
      const bool is_whole = slots_.is_whole(slot);
      if (slots_.size(slot) <= 0 || (holds_ && is_whole && (also >> slot & 1) == 0)) continue;
      const In* from = address<In>(in, slot, stride);
      f(slot, job_.layout.is_wide[in] && is_whole
                  ? load_wide<n, Access::cached>(from)
                  : load_strided<n>(from, stride, slots_.size(slot)));
    }
  }

  template <int Scales>
  struct Keys {
    uint32_t greatest[Scales] = {};

    __device__ void meet(Pack<In, n> pack) {
#pragma unroll
      for (int i = 0; i < n; ++i)
        greatest[i % Scales] = max_of(greatest[i % Scales], key_of(pack.bits(i)));
    }

    /// A slot that lies outside the panel holds zeros, and has no entry.
    __device__ void hand_in(int entry) {
#pragma unroll
      for (int i = 0; i < Scales; ++i) {
        if (greatest[i] > key_of_zero) atomicMax(&table()[entry + i], greatest[i]);
        greatest[i] = 0;
      }
    }
  };

  template <int Scales>
  __device__ void measure_slots(const Pack<In, n>* held) const {
    Keys<Scales> keys;
    if (holds_) {
#pragma unroll
      for (int slot = 0; slot < slot_count; ++slot) {
        keys.meet(held[slot]);
        if (slots_.ends_a_block(slot)) keys.hand_in(slots_.entry(slot));
      }
    }
    for_slots_not_held(0, [&](int slot, Pack<In, n> pack) {
      keys.meet(pack);
      keys.hand_in(slots_.entry(slot));
    });
  }

  __device__ void measure(const Pack<In, n>* held) const {
#pragma unroll 1
    for (int entry = int(threadIdx.x); entry < entry_count(); entry += tuning::block_size)
      table()[entry] = key_of_zero;
    __syncthreads();
    if (job_.layout.is_per_column()) {
      measure_slots<n>(held);
    } else {
      measure_slots<1>(held);
    }
    __syncthreads();
  }

  template <class Stored>
  __device__ void exchange_scales() const {
    const PanelLayout& layout = job_.layout;
    Stored* first = static_cast<Stored*>(job_.data[scales]) + slots_.panel().origin[scales];
#pragma unroll 1
    for (int entry = int(threadIdx.x); entry < entry_count(); entry += tuning::block_size) {
      const int column = entry & ((1 << layout.table_bits) - 1);
      if (column << layout.block_column_bits >= int(slots_.panel().columns)) continue;
      const uint32_t scale =
          exchange_scale(first + (entry >> layout.table_bits) * job_.panels.row_stride(scales) +
                             column * job_.panels.column_stride(scales),
                         entry);
      table()[entry] =
          rules::is_good_scale(scale) ? rules::bits_of(job_.op.factor(scale)) : rules::f32::nan;
    }
  }

  template <class Stored>
  __device__ uint32_t exchange_scale(Stored* place, [[maybe_unused]] int entry) const {
    if constexpr (can_measure) {
      if (job_.pass.measures) {
        const uint32_t scale = job_.op.choose_scale((table()[entry] - key_of_zero) / 2);
        const auto stored = rules::stored_scale<Stored>(scale);
        if (job_.pass.applies) {
          *place = stored;
        } else if (*place < stored) {  // a stale value costs only a needless atomic
          platform::atomic_max(place, stored);
        }
        return scale;
      }
    }
    return rules::read_scale(*place);
  }

  __device__ Factors<n> factors(int slot) const {
    const uint32_t* entry = table() + slots_.entry(slot);
    Factors<n> factors;
#pragma unroll
    for (int i = 0; i < n; ++i)
      factors[i] = rules::as_float(entry[job_.layout.is_per_column() ? i : 0]);
    return factors;
  }

  const ScaledMap<Op>& job_;
  PanelSlots<n> slots_;
  bool holds_;
};

/// It holds a panel in registers, so fewer blocks fit than usual.
template <class Op>
__global__ __launch_bounds__(tuning::block_size) void scaled_kernel(const ScaledMap<Op> job,
                                                                    int64_t first_block) {
  PanelWork<Op>(job, first_block + blockIdx.x).run();
}

}  // namespace nan8::gpu_backend
