#include "benchmarks/memory_limit.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/memory_limit.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using benchmarks::LimitLoop;
using benchmarks::Traffic;

constexpr int64_t burst = 4 * tuning::cache_line;

/// A step takes whole bursts of every array, and four of some, so the loop itself costs little.
int64_t step_elements(const Traffic& traffic) {
  const int written = traffic.output_bytes > 0 ? traffic.output_bytes : traffic.input_bytes;
  const auto [narrowest, widest] = std::minmax(traffic.input_bytes, written);
  return std::max(burst / narrowest, 4 * burst / widest);
}

template <int Inputs, bool NonTemporal>
void move_steps(LimitLoop loop, const Traffic& traffic, benchmarks::Inputs inputs, void* out,
                int64_t first, int64_t steps) {
  constexpr int64_t width = lanes<uint8_t>;
  const int64_t read = step_elements(traffic) * traffic.input_bytes;
  const int64_t written = step_elements(traffic) * traffic.output_bytes;
  const int64_t part = steps / loop.parts;
  Vec<uint8_t> mixed[4] = {splat<uint8_t>(0), splat<uint8_t>(1), splat<uint8_t>(2),
                           splat<uint8_t>(3)};
  for (int64_t i = first; i < first + part; ++i) {
    for (int64_t step = i; step < first + part * loop.parts; step += part) {
      for (int64_t at = step * read; at < (step + 1) * read; at += burst) {
#pragma GCC unroll 3
        for (int k = 0; k < Inputs; ++k) {
          const uint8_t* from = static_cast<const uint8_t*>(inputs[k]) + at;
          if (loop.prefetch_bytes != 0) prefetch_after(from, burst, loop.prefetch_bytes);
#pragma GCC unroll 16
          for (int64_t j = 0; j < burst / width; ++j)
            mixed[j % 4] = hn::Xor(mixed[j % 4], load(from + j * width));
        }
      }
      for (int64_t at = step * written; at < (step + 1) * written; at += burst) {
#pragma GCC unroll 16
        for (int64_t j = 0; j < burst / width; ++j)
          store_vectors(mixed[j % 4], static_cast<uint8_t*>(out) + at + j * width, NonTemporal);
      }
    }
  }
  if (NonTemporal) hwy::FlushStream();
  uint8_t sink[width];
  store<uint8_t>(hn::Xor(hn::Xor(mixed[0], mixed[1]), hn::Xor(mixed[2], mixed[3])), sink);
  benchmark::DoNotOptimize(sink);
}

void move_part(LimitLoop loop, const Traffic& traffic, const benchmarks::Inputs& inputs, void* out,
               int part, int parts) {
  constexpr std::array cached{move_steps<1, false>, move_steps<2, false>, move_steps<3, false>};
  constexpr std::array streamed{move_steps<1, true>, move_steps<2, true>, move_steps<3, true>};
  const int64_t steps = traffic.elements / step_elements(traffic) / parts;
  (loop.non_temporal ? streamed : cached)[traffic.inputs - 1](loop, traffic, inputs, out,
                                                              part * steps, steps);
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
