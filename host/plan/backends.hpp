/// What a back end implements. `check` throws if calls can't run in the context.
#pragma once

#include <cstddef>

#include "host/plan/elementwise/jobs.hpp"
#include "host/plan/quantize/jobs.hpp"
#include "host/plan/reduce/job.hpp"
#include "host/plan/topk/job.hpp"
#include "nan8/nan8.h"

namespace nan8::cpu_backend {

void check(const nan8_context& context);
void run(const nan8_context& context, const FillJob& job);
void run(const nan8_context& context, const CastJob& job);
void run(const nan8_context& context, const PickJob& job);
void run(const nan8_context& context, const ClampJob& job);
void run(const nan8_context& context, const ClampArraysJob& job);
void run(const nan8_context& context, const ClassifyJob& job);
void run(const nan8_context& context, const ScanJob& job);
void run(const nan8_context& context, const ReduceJob& job);
void run(const nan8_context& context, const TopKJob& job);
void run(const nan8_context& context, const QuantizeJob& job);
void run(const nan8_context& context, const DequantizeJob& job);
void run(const nan8_context& context, const ToFnuzJob& job);
void run(const nan8_context& context, const DoubleScalesJob& job);

bool are_offsets_valid(const nan8_context& context, const Segments& segments);

/// Whether `x` has the rows at the positions from `begin` up to `end`.
bool are_rows_valid(const nan8_context& context, const GatheredRows& gathered, int64_t begin,
                    int64_t end);

}  // namespace nan8::cpu_backend

namespace nan8::gpu_backend {

void check(const nan8_context& context);
void run(const nan8_context& context, const FillJob& job);
void run(const nan8_context& context, const CastJob& job);
void run(const nan8_context& context, const PickJob& job);
void run(const nan8_context& context, const ClampJob& job);
void run(const nan8_context& context, const ClampArraysJob& job);
void run(const nan8_context& context, const ClassifyJob& job);
void run(const nan8_context& context, const ScanJob& job);
void run(const nan8_context& context, const ReduceJob& job);
void run(const nan8_context& context, const TopKJob& job);
void run(const nan8_context& context, const QuantizeJob& job);
void run(const nan8_context& context, const DequantizeJob& job);
void run(const nan8_context& context, const ToFnuzJob& job);
void run(const nan8_context& context, const DoubleScalesJob& job);

/// For a reduction that reads and writes at most `items` elements.
size_t workspace_size(int64_t items);

/// For a top-k of `rows` rows, which are no longer than `length`.
size_t topk_workspace_size(int64_t rows, int64_t length, int64_t k);

}  // namespace nan8::gpu_backend

namespace nan8 {

#ifdef NAN8_HAS_GPU
inline constexpr bool has_gpu_backend = true;
#else
inline constexpr bool has_gpu_backend = false;
#endif

template <class Job>
void run(const nan8_context& context, const Job& job) {
  if (context.backend == NAN8_BACKEND_CPU) {
    cpu_backend::run(context, job);
  } else if constexpr (has_gpu_backend) {
    gpu_backend::run(context, job);
  }
}

}  // namespace nan8
