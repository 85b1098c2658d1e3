#include "benchmarks/memory_limit.hpp"

#include <benchmark/benchmark.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/memory_limit.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/vectors-inl.hpp"
#include "host/jobs.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using benchmarks::LimitLoop;
using benchmarks::Traffic;

/// A step is as many elements as a cache line has bytes.
template <int InputBytes, int Inputs>
void move_steps(LimitLoop loop, int output_bytes, const uint8_t* a, const uint8_t* b, uint8_t* out,
                int64_t steps) {
  constexpr int64_t line = tuning::cache_line;
  const int64_t part = steps / loop.parts;
  Vec<uint8_t> seen = splat<uint8_t>(0);
  for (int64_t i = 0; i < part; ++i) {
    for (int64_t step = i; step < part * loop.parts; step += part) {
      Vec<uint8_t> mixed = splat<uint8_t>(0);
      for (int k = 0; k < Inputs; ++k) {
        const uint8_t* from = (k == 0 ? a : b) + step * line * InputBytes;
        for (int64_t at = 0; at < line * InputBytes; at += lanes<uint8_t>) {
          if (loop.prefetch_bytes != 0 && at % line == 0)
            __builtin_prefetch(from + at + loop.prefetch_bytes);
          mixed = hn::Xor(mixed, load(from + at));
        }
      }
      seen = hn::Xor(seen, mixed);
      uint8_t* to = out + step * line * output_bytes;
      for (int64_t at = 0; at < line * output_bytes; at += lanes<uint8_t>) {
        store_or_stream<uint8_t>(mixed, to + at, loop.non_temporal);
      }
    }
  }
  if (loop.non_temporal) hwy::FlushStream();
  uint8_t sink[lanes<uint8_t>];
  store<uint8_t>(seen, sink);
  benchmark::DoNotOptimize(sink);
}

void move_part(LimitLoop loop, const Traffic& traffic, const benchmarks::Addresses& inputs,
               void* out, int64_t first, int64_t steps) {
  const auto at = [&](void* data, int bytes) {
    return static_cast<uint8_t*>(data) + first * tuning::cache_line * bytes;
  };
  with_width(traffic.input_bytes, [&]<class In>(In) HWY_ATTR {
    (traffic.inputs == 1 ? move_steps<sizeof(In), 1>
                         : move_steps<sizeof(In), 2>)(loop, traffic.output_bytes,
                                                      at(inputs[0], sizeof(In)),
                                                      at(inputs[traffic.inputs - 1], sizeof(In)),
                                                      at(out, traffic.output_bytes), steps);
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {
HWY_EXPORT(move_part);
}

void nan8::benchmarks::run_limit_loop(LimitLoop loop, const Traffic& traffic,
                                      const Addresses& inputs, void* out, int threads) {
  using namespace cpu_backend;
  const int64_t steps = traffic.elements / tuning::cache_line / threads;
  if (threads == 1) return HWY_DYNAMIC_DISPATCH(move_part)(loop, traffic, inputs, out, 0, steps);
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < threads; ++i)
    HWY_DYNAMIC_DISPATCH(move_part)(loop, traffic, inputs, out, i * steps, steps);
}

/// For ctypes. Returns whether there is such a loop, and it suits the traffic.
NAN8_API bool run_limit_loop(size_t loop, int64_t elements, int input_bytes, int output_bytes,
                             void* a, void* b, void* out, int threads) {
  using namespace nan8::benchmarks;
  const Traffic traffic{elements, input_bytes, b != nullptr ? 2 : 1, output_bytes};
  if (loop >= limit_loops.size() || !suits(limit_loops[loop], traffic)) return false;
  run_limit_loop(limit_loops[loop], traffic, {a, b}, out, threads);
  return true;
}
#endif
