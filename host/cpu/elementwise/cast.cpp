#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/cast.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/narrow-inl.hpp"
#include "host/cpu/simd/widen-inl.hpp"
#include "host/plan/backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

template <class From>
struct ToFp8 {
  using In = BitsOf<From>;
  using Out = uint8_t;
  static constexpr int inputs = 1;

  Narrow<std::conditional_t<sizeof(From) == 2, From, bfloat16>> narrow;

  static HWY_INLINE Vec<uint32_t> load_32_bits(const In* x) {
    if constexpr (sizeof(In) == 4) {
      return load(x);
    } else {
      return float64_to_odd(load(x), load(x + lanes<In>));
    }
  }

  static HWY_INLINE Vec<uint16_t> load_16_bits(const In* x) {
    if constexpr (sizeof(In) == 2) {
      return load(x);
    } else {
      return halve_to_odd(load_32_bits(x), load_32_bits(x + lanes<uint32_t>));
    }
  }

  HWY_INLINE Vec<Out> operator()(const In* x) const {
    return narrow(load_16_bits(x), load_16_bits(x + lanes<uint16_t>));
  }
};

template <class To>
struct FromFp8 {
  using In = uint8_t;
  using Out = BitsOf<To>;
  static constexpr int inputs = 1;

  Widen<To> widen;

  HWY_INLINE auto operator()(const In* x) const { return widen(load(x)); }
};

struct BetweenFp8 {
  using In = uint8_t;
  using Out = uint8_t;
  static constexpr int inputs = 1;

  Widen<bfloat16> widen;
  Narrow<bfloat16> narrow;

  HWY_INLINE Vec<Out> operator()(const In* x) const {
    auto [first, second] = widen(load(x));
    return narrow(first, second);
  }
};

void run_cast(const nan8_context& context, const CastJob& job) {
  const rules::Format to = rules::format_of(job.to);
  if (to.bytes() == rules::format_of(job.from).bytes()) {
    return map(context, job.operands, BetweenFp8{Widen<bfloat16>(job.from), {to, job.overflow}});
  }
  with_wide_float_type(to.bytes() == 1 ? job.from : job.to, [&]<class Wide>(Wide) HWY_ATTR {
    if (to.bytes() == 1) {
      map(context, job.operands, ToFp8<Wide>{{to, job.overflow}});
    } else {
      map(context, job.operands, FromFp8<Wide>{Widen<Wide>(job.from)});
    }
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

void run(const nan8_context& context, const CastJob& job) {
  pick_build(context, NAN8_BUILDS_OF(run_cast))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
