#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/classify.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/rules-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Brings together word 0 of every 128-bit section, and then words 1, 2 and 3.
constexpr int across_sections(int word) {
  return word % vector_sections * 4 + word / vector_sections;
}

template <class Bits>
struct ToBool {
  using In = Bits;
  using Out = uint8_t;
  static constexpr int inputs = 1;

  Classify<Bits> wanted;

  /// A vector of `T`, with all ones for each element that is not in the class.
  template <class T>
  HWY_INLINE Vec<T> excluded(const Bits* x) const {
    if constexpr (sizeof(T) == sizeof(Bits)) {
      return as<T>(hn::VecFromMask(Tag<Signed<T>>(), wanted.excludes(load(x))));
    } else if constexpr (sizeof(T) == 1 && sizeof(Bits) >= 4) {
      // Every byte of a mask is alike, so blends can gather them, which costs less than packing.
      const auto pair = [&](const Bits* at) HWY_ATTR {
        return as<T>(hn::OddEven(as<uint16_t>(excluded<uint32_t>(at + lanes<uint32_t>)),
                                 as<uint16_t>(excluded<uint32_t>(at))));
      };
      return sort_bytes(hn::OddEven(pair(x + 2 * lanes<uint32_t>), pair(x)));
    } else {
      using Wider = hwy::UnsignedFromSize<2 * sizeof(T)>;
      return upper_halves(excluded<Wider>(x), excluded<Wider>(x + lanes<Wider>));
    }
  }

  /// Those blends leave the four vectors' bytes interleaved in the order 0, 2, 1, 3. This puts them
  /// in the elements' order.
  static HWY_INLINE Vec<uint8_t> sort_bytes(Vec<uint8_t> v) {
    alignas(16) static constexpr uint8_t within[] = {0, 4, 8, 12, 2, 6, 10, 14,
                                                     1, 5, 9, 13, 3, 7, 11, 15};
    return permute_words<across_sections>(
        hn::TableLookupBytes(v, hn::LoadDup128(Tag<uint8_t>(), within)));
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
