/// scan_nonfinite. Only a block that finds something touches the output, so it needs no workspace.
#include "hip/elementwise/lane_layout.hpp"
#include "hip/runtime/launch.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/nonfinite.hpp"

namespace nan8::gpu_backend {

struct Report {
  unsigned long long* out;  // the type that 64-bit atomics take
  int64_t stride;
};

__global__ void clear_report_kernel(const Report report, int64_t) {
  if (threadIdx.x != 0) return;
  const NonFinite nothing;
  report.out[0] = nothing.nans;
  report.out[report.stride] = nothing.infs;
  report.out[2 * report.stride] = nothing.first;
}

template <class Bits>
struct Scan {
  static constexpr int n = pack_size<Bits>;

  rules::Classify<Bits> is_finite;
  rules::Classify<Bits> is_nan;
  LaneLayout<Bits> tiles;
  Report report;

  __device__ bool is_clean(Pack<Bits, n> pack) const {
    bool clean = true;
#pragma unroll
    for (int i = 0; i < n; ++i) clean &= is_finite(pack.bits(i));
    return clean;
  }

  __device__ NonFinite count(Pack<Bits, n> pack, const Slots<Bits>& slots, int slot) const {
    uint32_t nans = 0;
    uint32_t nonfinite = 0;
#pragma unroll
    for (int i = 0; i < n; ++i) {
      nans |= uint32_t{is_nan(pack.bits(i))} << i;
      nonfinite |= uint32_t{!is_finite(pack.bits(i))} << i;
    }
    const uint32_t present = (1U << slots.count(slot)) - 1;
    const int64_t stride = tiles.tiling.column_stride(0);
    return {uint64_t(__popc(nans & present)), uint64_t(__popc(nonfinite & ~nans & present)),
            uint64_t(slots.offset(0, slot) + (__ffs(int(nonfinite)) - 1) * stride)};
  }
};

template <class Bits>
__global__ NAN8_LAUNCH_BOUNDS void scan_kernel(const Scan<Bits> job, int64_t first_block) {
  constexpr int n = Scan<Bits>::n;
  const Slots<Bits> slots(job.tiles, first_block + blockIdx.x);
  Pack<Bits, n> packs[packs_in_flight<Bits>] = {};  // zero is finite in every type
  if (job.tiles.is_direct(1) && !slots.has_ragged_edge()) {
#pragma unroll
    for (int slot = 0; slot < packs_in_flight<Bits>; ++slot) {
      if (slots.is_whole(slot))
        packs[slot] =
            load_wide<n, Access::non_temporal>(slots.template near_address<Bits>(1, slot));
    }
  } else {
#pragma unroll
    for (int slot = 0; slot < packs_in_flight<Bits>; ++slot) {
      if (slots.count(slot) > 0) packs[slot] = slots.template load<Bits>(1, slot);
    }
  }
  bool clean = true;
#pragma unroll
  for (const Pack<Bits, n> pack : packs) clean &= job.is_clean(pack);
  if (platform::count_votes(!clean) == 0) return;

  NonFinite found;
#pragma unroll
  for (int slot = 0; slot < packs_in_flight<Bits>; ++slot) {
    if (!job.is_clean(packs[slot])) found = found + job.count(packs[slot], slots, slot);
  }
  found = platform::workgroup_reduce(found, [](NonFinite a, NonFinite b) { return a + b; });
  if (threadIdx.x != 0) return;
  atomicAdd(job.report.out, found.nans);
  atomicAdd(job.report.out + job.report.stride, found.infs);
  atomicMin(job.report.out + 2 * job.report.stride, found.first);
}

void run(const nan8_context& context, const ScanJob& job) {
  const Report report{reinterpret_cast<unsigned long long*>(job.out), job.out_stride};
  launch(context, clear_report_kernel, 1, report);
  if (!job.format.is_float() || job.operands.axes.size() == 0) return;
  with_width(job.format.bytes(), [&]<class Bits>(Bits) {
    const Scan<Bits> scan{{job.format, rules::Class::finite},
                          {job.format, rules::Class::nan},
                          {job.operands, {0, sizeof(Bits), 0}},
                          report};
    launch(context, scan_kernel<Bits>, scan.tiles.tiling.count(), scan);
  });
}

}  // namespace nan8::gpu_backend
