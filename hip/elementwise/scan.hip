/// scan_nonfinite. One launch clears the report, and the workgroups that find something then add to
/// it with atomics. So it needs no workspace, and clean data is only read.
#include "hip/elementwise/map.hpp"
#include "hip/elementwise/word_test.hpp"
#include "hip/runtime/wave.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/nonfinite.hpp"

namespace nan8::gpu_backend {

/// A NonFinite in two words, which is enough for one workgroup.
struct Found {
  static constexpr int count_bits = 16;

  uint32_t counts = 0;   ///< of the NaNs in the lower half, and of the Infs in the upper
  uint32_t first = ~0U;  ///< counted from the launch's first position

  friend constexpr Found operator+(Found a, Found b) {
    return {a.counts + b.counts, min_of(a.first, b.first)};
  }
};

template <class Bits>
struct FindNonFinite {
  static constexpr bool takes_position = true;

  WordTest<Bits> nonfinite;
  WordTest<Bits> nans;

  template <int N>
  __device__ Found operator()(Pack<Bits, N> x, Position position) const {
    if (!nonfinite.finds_any(x)) return {};
    const uint32_t found = nonfinite.mask(x) & position.own;
    if (found == 0) return {};
    const uint32_t nan_mask = nans.mask(x);
    return {uint32_t(__popc(found & nan_mask) | __popc(found & ~nan_mask) << Found::count_bits),
            position.offset + (__ffs(int(found)) - 1) * position.stride};
  }
};

/// The call's output, and the writer that adds a workgroup's findings to it.
struct Report {
  unsigned long long* out;  // the type that 64-bit atomics take
  int64_t stride;

  template <class Policy>
  __device__ void write(const LaneLayout& layout, const Places<Policy>&,
                        const Found (&results)[Policy::packs]) const {
    static_assert(Policy::most_threads * Policy::packs * pack_size<uint8_t> <
                  1 << Found::count_bits);
    Found found;
#pragma unroll
    for (const Found result : results) found = found + result;
    if (wave::ballot(found.counts != 0) != 0) {
      found = wave::reduce(found, wave::size, [](Found a, Found b) { return a + b; });
    }

    using Words = std::array<uint32_t, 2>;  // shared memory can't run Found's initializers
    __shared__ Words of_waves[Policy::most_threads / wave::size];
    if (wave::lane() == 0) of_waves[threadIdx.x / wave::size] = std::bit_cast<Words>(found);
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (uint32_t other = 1; other < layout.threads / wave::size; ++other) {
      found = found + std::bit_cast<Found>(of_waves[other]);
    }
    if (found.counts == 0) return;

    using Count = unsigned long long;
    atomicAdd(out, Count{uint16_t(found.counts)});
    atomicAdd(out + stride, Count{found.counts >> Found::count_bits});
    atomicMin(out + 2 * stride, Count(layout.first_position) + found.first);
  }
};

__global__ void clear_report_kernel(const Report report) {
  const NonFinite nothing;
  report.out[0] = nothing.nans;
  report.out[report.stride] = nothing.infs;
  report.out[2 * report.stride] = nothing.first;
}

void run(const nan8_context& context, const ScanJob& job) {
  const Report report{reinterpret_cast<unsigned long long*>(job.out), job.out_stride};
  launch_grid(context, clear_report_kernel, dim3(1), 1, report);
  if (!job.format.has_nan() || job.operands.axes.size() == 0) return;
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    const FindNonFinite<Bits> find{{job.format, rules::Class::finite},
                                   {job.format, rules::Class::nan}};
    map_to_writer<0, Bits, 1>(context, job.operands, find, report);
  });
}

}  // namespace nan8::gpu_backend
