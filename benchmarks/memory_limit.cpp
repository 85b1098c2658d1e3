#include "benchmarks/memory_limit.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/memory_limit.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/runtime/threads.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using benchmarks::LimitLoop;
using benchmarks::Traffic;

/// A step takes whole bursts of every array. In the cache it takes four of some, so that the loop
/// itself costs little. Beyond it, memory does better if reads and writes alternate more often.
int64_t step_elements(int64_t burst, const Traffic& traffic) {
  const int written = traffic.output_bytes > 0 ? traffic.output_bytes : traffic.input_bytes;
  const auto [narrowest, widest] = std::minmax(traffic.input_bytes, written);
  return std::max(burst / narrowest, burst > tuning::cache_line ? 4 * burst / widest : 0);
}

/// Moves `steps` steps from the element `first` on.
template <int Inputs, bool NonTemporal, int64_t Burst>
void move_steps(LimitLoop loop, const Traffic traffic, benchmarks::Inputs inputs, void* out,
                int64_t first, int64_t steps) {
  constexpr int64_t width = lanes<uint8_t>;
  const int64_t step = step_elements(Burst, traffic);
  const int64_t end = first + steps * step;
  const int64_t part = (steps + loop.parts - 1) / loop.parts * step;
  Vec<uint8_t> mixed[4] = {splat<uint8_t>(0), splat<uint8_t>(1), splat<uint8_t>(2),
                           splat<uint8_t>(3)};
  for (int64_t start = first; start < first + part; start += step) {
    for (int64_t i = start; i < end; i += part) {
      for (int64_t at = i * traffic.input_bytes; at < (i + step) * traffic.input_bytes;
           at += Burst) {
#pragma GCC unroll 3
        for (int k = 0; k < Inputs; ++k) {
          const uint8_t* from = static_cast<const uint8_t*>(inputs[k]) + at;
          if (loop.prefetch_bytes != 0) prefetch_after(from, Burst, loop.prefetch_bytes);
#pragma GCC unroll 16
          for (int64_t j = 0; j < Burst / width; ++j)
            mixed[j % 4] = hn::Xor(mixed[j % 4], load(from + j * width));
        }
      }
      for (int64_t at = i * traffic.output_bytes; at < (i + step) * traffic.output_bytes;
           at += Burst) {
#pragma GCC unroll 16
        for (int64_t j = 0; j < Burst / width; ++j)
          store_vectors(mixed[j % 4], static_cast<uint8_t*>(out) + at + j * width, NonTemporal);
      }
    }
  }
  if (NonTemporal) hwy::FlushStream();
  uint8_t sink[width];
  store<uint8_t>(hn::Xor(hn::Xor(mixed[0], mixed[1]), hn::Xor(mixed[2], mixed[3])), sink);
  benchmark::DoNotOptimize(sink);
}

template <bool NonTemporal, int64_t Burst>
auto mover_for(const Traffic& traffic) {
  return std::array{move_steps<1, NonTemporal, Burst>, move_steps<2, NonTemporal, Burst>,
                    move_steps<3, NonTemporal, Burst>}[traffic.inputs - 1];
}

template <int64_t Burst>
void move_in_bursts(LimitLoop loop, const Traffic& traffic, const benchmarks::Inputs& inputs,
                    void* out, int part, int parts) {
  const auto cached = mover_for<false, Burst>(traffic);
  const auto move = loop.non_temporal ? mover_for<true, Burst>(traffic) : cached;
  const int64_t step = step_elements(Burst, traffic);
  const int64_t begin = even_cut(traffic.elements / step, part, parts);
  const int64_t end = even_cut(traffic.elements / step, part + 1, parts);
  move(loop, traffic, inputs, out, begin * step, end - begin);
  if (part == parts - 1 && end * step < traffic.elements)  // a last step overlaps the one before
    cached(loop, traffic, inputs, out, traffic.elements - step, 1);
}

void move_part(LimitLoop loop, const Traffic& traffic, const benchmarks::Inputs& inputs, void* out,
               int part, int parts) {
  (loop.takes_single_lines
       ? move_in_bursts<tuning::cache_line>
       : move_in_bursts<4 * tuning::cache_line>)(loop, traffic, inputs, out, part, parts);
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {
HWY_EXPORT(move_part);
}

void nan8::benchmarks::run_limit_loop(LimitLoop loop, const Traffic& traffic, const Inputs& inputs,
                                      void* out, int threads) {
  using namespace cpu_backend;
  if (threads == 1) return HWY_DYNAMIC_DISPATCH(move_part)(loop, traffic, inputs, out, 0, 1);
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < threads; ++i)
    HWY_DYNAMIC_DISPATCH(move_part)(loop, traffic, inputs, out, i, threads);
}
#endif
