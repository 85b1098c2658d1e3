/// The one element-wise kernel. A lane reads a few packs of each input, applies an operation to
/// them, and hands the results to a writer. All three are known at compile time.
///
/// An operation is a value with a call operator that takes one pack of each input. If it declares
/// `static constexpr bool takes_position = true`, it gets their Position as well, and the call's
/// operands must then have strides for MapOperands::position. One that is bound by arithmetic
/// rather than memory declares `heavy_pack_size`, and a lane then takes a single pack of that size.
#pragma once

#include <utility>

#include "hip/elementwise/array_access.hpp"
#include "hip/runtime/launch.hpp"

namespace nan8::gpu_backend {

/// The row-major position of element `i` of a pack is `base + offset + i * stride`.
struct Position {
  int64_t base;  ///< the same for a whole launch
  uint32_t offset;
  uint32_t stride;
  uint32_t own;  ///< a bit for each element that exists, and that no earlier pack has too
};

template <class Op>
concept TakesPosition = Op::takes_position;

template <class Op>
concept IsHeavy = Op::heavy_pack_size > 0;

/// A rule on single codes, as an operation.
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

/// The kernel's argument, for `Inputs` inputs of type `In` in packs of `N`.
template <class In, int N, int Inputs, class Op, class Writer>
struct Map {
  Op op;
  Writer writer;
  LaneLayout layout;

  template <class Policy>
  __device__ void run() const {
    read_and_apply<Policy>(layout.locate<N, Policy::packs>());
  }

 private:
  /// Each level of the recursion reads one more input.
  template <class Policy, class... Read>
  __device__ void read_and_apply(const Places<Policy>& places, const Read&... inputs) const {
    if constexpr (sizeof...(Read) < Inputs) {
      read_and_apply<Policy>(places, inputs...,
                             read_array<Policy, In, N>(layout, sizeof...(Read) + 1, places));
    } else {
      decltype(apply(places[0], inputs[0]...)) results[Policy::packs];
#pragma unroll
      for (int p = 0; p < Policy::packs; ++p) results[p] = apply(places[p], inputs[p]...);
      writer.template write<Policy>(layout, places, results);
    }
  }

  template <class... Packs>
  __device__ auto apply([[maybe_unused]] const Place& place, Packs... packs) const {
    if constexpr (TakesPosition<Op>) {
      constexpr int k = MapOperands::position;
      const uint32_t own =
          layout.exists(place) ? (1U << layout.count(place, N)) - (1U << layout.overlap(place)) : 0;
      return op(packs...,
                Position{layout.first_position, place.offset[k], layout.column_stride[k], own});
    } else {
      return op(packs...);
    }
  }
};

template <class Policy, class Job>
__global__ __launch_bounds__(Policy::most_threads) void map_kernel(const Job job) {
  job.template run<Policy>();
}

/// Runs `op` on inputs of type `In`, and gives its results to `writer`. Operand 0 has elements of
/// `OutBytes`, or no memory if that is 0.
template <int OutBytes, class In, int Inputs, class Op, class Writer>
void map_to_writer(const nan8_context& context, const MapOperands& operands, const Op& op,
                   const Writer& writer) {
  constexpr int widest = max_of(OutBytes, int{sizeof(In)});
  constexpr int n = [] {
    if constexpr (IsHeavy<Op>) return Op::heavy_pack_size;
    return max_of(tuning::pack_bytes / widest, 4);
  }();
  using Job = Map<In, n, Inputs, Op, Writer>;
  ElementBytes bytes{OutBytes};
  std::fill_n(bytes.begin() + 1, Inputs, int{sizeof(In)});

  for_each_part({operands, bytes}, [&](const MapPart& part) {
    Job job{op, writer, {part, n, General::packs}};
    void (*kernel)(Job) = map_kernel<General, Job>;
    // Some calls aren't worth a second kernel. A fill has no loads to keep in flight, a single pack
    // of 64-bit elements is already two, e8m0 holds only scales, and a heavy operation works
    // while its load is under way.
    if constexpr (Inputs > 0 && widest < 8 && dtype_of<In> != DType::float8_e8m0fnu &&
                  !IsHeavy<Op>) {
      if (suits_bulk(job.layout, part, n)) {
        job.layout = {part, n, Bulk::packs};
        kernel = map_kernel<Bulk, Job>;
      }
    }
    const dim3 workgroups(uint32_t(divide_up(job.layout.lanes, job.layout.threads)));
    launch_grid(context, kernel, workgroups, int(job.layout.threads), job);
  });
}

/// Stores the results of `op`, which are packs of `Out`, in operand 0.
template <class Out, class In, int Inputs = 1, class Op>
void map(const nan8_context& context, const MapOperands& operands, const Op& op) {
  map_to_writer<sizeof(Out), In, Inputs>(context, operands, op, ArrayWriter{});
}

}  // namespace nan8::gpu_backend
