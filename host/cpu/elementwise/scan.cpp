#include <algorithm>
#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/scan.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/for_each_row.hpp"
#include "host/cpu/elementwise/tuning.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/nonfinite.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class Bits>
class Scanner {
 public:
  explicit Scanner(const rules::Format& format)
      : finite_({format, rules::Class::finite}), nans_({format, rules::Class::nan}) {}

  /// Positions count from `x`.
  NonFinite scan(const Bits* x, int64_t length) const {
    const Scanner self = *this;
    NonFinite found;
    int64_t at = 0;
    for (; at + batch <= length; at += batch) {
      prefetch_after(x + at, batch);
      self.scan_batch(x + at, at, found);
    }
    if (at < length) {
      Bits padded[batch] = {};  // zero is finite in every type
      std::copy(x + at, x + length, padded);
      self.scan_batch(padded, at, found);
    }
    return found;
  }

 private:
  /// The elements that one branch tests.
  static constexpr int64_t batch = 4 * lanes<Bits>;

  HWY_INLINE void scan_batch(const Bits* x, int64_t position, NonFinite& found) const {
    const Tag<Signed<Bits>> d;
    auto any = finite_.excludes(load(x));
    for (int64_t i = lanes<Bits>; i < batch; i += lanes<Bits>) {
      any = hn::Or(any, finite_.excludes(load(x + i)));
    }
    if (hn::AllFalse(d, any)) return;

    if (found.nans + found.infs == 0) {
      int64_t i = 0;
      while (i < batch - lanes<Bits> && hn::AllFalse(d, finite_.excludes(load(x + i))))
        i += lanes<Bits>;
      found.first = position + i + hn::FindFirstTrue(d, finite_.excludes(load(x + i)));
    }
    uint64_t nans = batch;
    uint64_t nonfinite = 0;
    for (int64_t i = 0; i < batch; i += lanes<Bits>) {
      nans -= hn::CountTrue(d, nans_.excludes(load(x + i)));
      nonfinite += hn::CountTrue(d, finite_.excludes(load(x + i)));
    }
    found.nans += nans;
    found.infs += nonfinite - nans;
  }

  Classify<Bits> finite_;
  Classify<Bits> nans_;
};

template <class Bits>
NonFinite scan_all(const nan8_context& context, const rules::Format& format,
                   const MapOperands& operands) {
  const Scanner<Bits> scanner(format);
  const Axis* axis = operands.axes.axis;
  NonFinite total;
  std::mutex mutex;
  for_each_row(context, operands, {0, sizeof(Bits)}, [&](const Rows& rows) HWY_ATTR {
    NonFinite in_rows;
    for (int64_t i = 0; i < rows.count; ++i) {
      NonFinite found =
          scanner.scan(static_cast<const Bits*>(rows.data[1]) + i * rows.stride[1], rows.length);
      if (found.nans + found.infs == 0) continue;
      found.first = rows.position + i * axis[1].stride[MapOperands::position] +
                    found.first * axis[0].stride[MapOperands::position];
      in_rows = in_rows + found;
    }
    if (in_rows.nans + in_rows.infs == 0) return;
    const std::scoped_lock lock(mutex);
    total = total + in_rows;
  });
  return total;
}

/// The same elements, on the fewest axes that their addresses allow.
MapOperands without_positions(MapOperands operands) {
  Axes& axes = operands.axes;
  for (int i = 0; i < axes.rank; ++i) axes.axis[i].stride[MapOperands::position] = 0;
  axes.sort_by(1);
  axes.merge();
  return operands;
}

/// Positions keep axes apart that are contiguous in memory, and so leave a channels-last image with
/// rows of three. Most data is clean, so such a layout is first scanned without them.
template <class Bits>
NonFinite scan(const nan8_context& context, const ScanJob& job) {
  const Axes& axes = job.operands.axes;
  if (axes.rank > 1 && tuning::is_short_row(axes.axis[0].extent)) {
    const NonFinite found = scan_all<Bits>(context, job.format, without_positions(job.operands));
    if (found.nans + found.infs == 0) return found;
  }
  return scan_all<Bits>(context, job.format, job.operands);
}

void run_scan(const nan8_context& context, const ScanJob& job) {
  NonFinite found;
  if (job.format.has_nan() && job.operands.axes.size() > 0) {
    with_width(job.format.bytes(),
               [&]<class Bits>(Bits) HWY_ATTR { found = scan<Bits>(context, job); });
  }
  job.out[0] = int64_t(found.nans);
  job.out[job.out_stride] = int64_t(found.infs);
  job.out[2 * job.out_stride] = int64_t(found.first);
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const ScanJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_scan))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
