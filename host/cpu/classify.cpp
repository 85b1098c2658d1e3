#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/classify.cpp"
#include <hwy/foreach_target.h>

#include "host/backends.hpp"
#include "host/cpu/isa.hpp"
#include "host/cpu/map-inl.hpp"
#include "host/cpu/rules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class Bits>
struct ToBool {
  using In = Bits;
  using Out = uint8_t;
  static constexpr int inputs = 1;

  Classify<Bits> wanted;

  /// A vector of `T`, with all ones for each element that is excluded.
  template <class T>
  HWY_INLINE Vec<T> excluded(const Bits* x) const {
    if constexpr (sizeof(T) == sizeof(Bits)) {
      return as<T>(hn::VecFromMask(Tag<Signed<T>>(), wanted.excludes(load(x))));
    } else {
      using Wider = hwy::UnsignedFromSize<2 * sizeof(T)>;
      return upper_halves(excluded<Wider>(x), excluded<Wider>(x + lanes<Wider>));
    }
  }

  HWY_INLINE Vec<Out> operator()(const Bits* x) const {
    return hn::AndNot(excluded<uint8_t>(x), splat<uint8_t>(1));
  }
};

void run_classify(const nan8_context& context, const ClassifyJob& job) {
  with_width(job.format.bytes(), [&]<class Bits>(Bits) HWY_ATTR {
    map(context, job.operands, ToBool<Bits>{Classify<Bits>({job.format, job.wanted})});
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const ClassifyJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_classify))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
