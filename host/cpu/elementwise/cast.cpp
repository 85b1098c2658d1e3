#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/elementwise/cast.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/elementwise/map-inl.hpp"
#include "host/cpu/elementwise/stochastic_cast-inl.hpp"
#include "host/cpu/elementwise/wide_cast-inl.hpp"
#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/narrow-inl.hpp"
#include "host/cpu/simd/widen-inl.hpp"
#include "host/plan/backends.hpp"
#include "host/plan/elementwise/cast_types.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

/// Wider types are first rounded to odd in 16 bits, which doesn't change how they round to fp8.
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

/// `op` is the conversion that rounds to nearest. A stochastic cast gives it float32.
template <class Op>
void convert(const nan8_context& context, const CastJob& job, const Op& op) {
  if (!job.noise) return map(context, job.operands, op);
  cast_stochastically(context, job, job.noise->philox(),
                      [&](const Rows& rows) HWY_ATTR { map_rows(op, rows); });
}

void run_cast(const nan8_context& context, const CastJob& job) {
  const rules::Format to = rules::format_of(job.to);
  if (rules::format_of(job.from).bytes() == 1) {
    if (to.bytes() == 1) {
      return map(context, job.operands, BetweenFp8{Widen<bfloat16>(job.from), {to, job.overflow}});
    }
    return with_wide_float_type(job.to, [&]<class To>(To) HWY_ATTR {
      map(context, job.operands, FromFp8<To>{Widen<To>(job.from)});
    });
  }
  with_wide_float_type(job.noise ? DType::float32 : job.from, [&]<class From>(From) HWY_ATTR {
    if (to.bytes() == 1) return convert(context, job, ToFp8<From>{{to, job.overflow}});
    with_wide_float_type(job.to, [&]<class To>(To) HWY_ATTR {
      convert(context, job, BetweenWideTypes<To, From>(job.overflow));
    });
  });
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {
namespace {

/// e8m0 holds scales, which are few beside their data, so it has no vector loop.
template <class To, class From>
void cast_by_table(const nan8_context& context, const CastJob& job) {
  const rules::Cast<To, From> cast(job.overflow);
  std::array<BitsOf<To>, 256> table;
  for (size_t code = 0; code < table.size(); ++code) table[code] = cast(uint8_t(code));
  for_each_row(context, job.operands, {sizeof(To), sizeof(From)}, [&](const Rows& rows) {
    for (int64_t row = 0; row < rows.count; ++row) {
      const auto* x = static_cast<const uint8_t*>(rows.data[1]) + row * rows.stride[1];
      std::transform(x, x + rows.length,
                     static_cast<BitsOf<To>*>(rows.data[0]) + row * rows.stride[0],
                     [&](uint8_t code) { return table[code]; });
    }
  });
}

}  // namespace

void run(const nan8_context& context, const CastJob& job) {
  if (job.from == DType::float8_e8m0fnu) {
    return with_cast_result<float8_e8m0fnu>(
        job.to, [&]<class To, class From>(To, From) { cast_by_table<To, From>(context, job); });
  }
  pick_build(context, NAN8_BUILDS_OF(run_cast))(context, job);
}

}  // namespace nan8::cpu_backend
#endif
