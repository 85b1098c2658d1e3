/// Casts among float64, float32, float16 and bfloat16.
#if defined(NAN8_CPU_WIDE_CAST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_WIDE_CAST_INL
#undef NAN8_CPU_WIDE_CAST_INL
#else
#define NAN8_CPU_WIDE_CAST_INL
#endif

#include "host/cpu/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// Applies rules::NarrowingLimits to float32 or float64, ahead of a conversion that knows nothing
/// of policies. What is left is in range, or Inf, or the NaN that nan8 writes.
template <class Float>
class Limit {
 public:
  using Bits = BitsOf<Float>;

  /// Changes only NaNs.
  Limit() : ceiling_(splat<Key>(format.largest())), last_finite_(ceiling_) {}

  Limit(const rules::Format& to, Overflow overflow) {
    const rules::NarrowingLimits<Bits> limits(to, format, overflow);
    ceiling_ = splat<Key>(limits.ceiling);
    last_finite_ = splat<Key>(limits.last_finite);
  }

  NAN8_INLINE_IF_SIMD Vec<Bits> operator()(Vec<Bits> x) const {
    const Vec<Key> magnitude = hn::And(as<Key>(x), splat<Key>(format.magnitude_mask()));
    const Vec<Key> infinity = splat<Key>(format.highest());
    const Vec<Key> special =
        hn::IfThenElse(hn::Gt(magnitude, infinity), splat<Key>(format.nan()), infinity);
    const Vec<Key> limited =
        hn::IfThenElse(hn::Gt(magnitude, last_finite_), special, hn::Min(magnitude, ceiling_));
    return hn::OrAnd(as<Bits>(limited), x, splat<Bits>(format.sign()));
  }

 private:
  using Key = Signed<Bits>;
  static constexpr rules::Format format = rules::format_of(dtype_of<Float>);

  Vec<Key> ceiling_;
  Vec<Key> last_finite_;
};

/// An operation of map-inl.hpp. Every pair but float64 to float64 goes through float32.
template <class To, class From>
class BetweenWideTypes {
 public:
  using In = BitsOf<From>;
  using Out = BitsOf<To>;
  static constexpr int inputs = 1;
  static constexpr bool uses_float_arithmetic = true;

  explicit BetweenWideTypes(Overflow overflow) {
    constexpr rules::Format to = rules::format_of(dtype_of<To>);
    if constexpr (rules::Cast<To, From>::narrows) {
      if constexpr (sizeof(To) == 4) {
        limit_doubles_ = {to, overflow};
      } else {
        limit_floats_ = {to, overflow};
      }
    }
  }

  HWY_INLINE auto operator()(const In* x) const {
    if constexpr (sizeof(From) == 8 && sizeof(To) == 8) {
      return limit_doubles_(load(x));
    } else {
      Floats floats;
#pragma GCC unroll 2
      for (size_t i = 0; i < floats.size(); ++i) floats[i] = load_vector(x + i * lanes<float>);
      if (HWY_UNLIKELY(needs_limit(x))) {
#pragma GCC unroll 2
        for (Vec<uint32_t>& vector : floats) vector = limit_floats_(vector);
      }
      if constexpr (std::is_same_v<To, bfloat16>) {
        return round_to_bfloat16(floats[0], floats[1]);
      } else if constexpr (std::is_same_v<To, float16>) {
        return round_to_float16(floats[0], floats[1]);
      } else {
        return widen(floats);
      }
    }
  }

 private:
  /// As many elements as a vector of the narrower type has.
  using Floats = std::array<Vec<uint32_t>, sizeof(To) == 2 || sizeof(From) == 2 ? 2 : 1>;

  /// The largest `From` that is in the range of both types.
  static constexpr In largest_in_range = [] {
    constexpr rules::Format to = rules::format_of(dtype_of<To>);
    constexpr rules::Format from = rules::format_of(dtype_of<From>);
    constexpr rules::Format wide = rules::format_of(DType::float64);
    const uint64_t largest = rules::widen(wide, to, to.largest());
    if (largest >= rules::widen(wide, from, from.largest())) return In(from.largest());
    const uint64_t rebias = uint64_t(wide.bias - from.bias) << wide.mantissa_bits;
    return In((largest - rebias) >> (wide.mantissa_bits - from.mantissa_bits));
  }();

  /// Most data is in range, and finding that out takes a third of the work of limiting it.
  static HWY_INLINE bool needs_limit(const In* x) {
    if constexpr (sizeof(From) == 8) {
      return true;
    } else {
      using Key = Signed<In>;
      const Vec<Key> mask = splat<Key>(rules::format_of(dtype_of<From>).magnitude_mask());
      Vec<Key> greatest = hn::And(as<Key>(load(x)), mask);
      if constexpr (sizeof(From) > sizeof(To)) {
        greatest = hn::Max(greatest, hn::And(as<Key>(load(x + lanes<In>)), mask));
      }
      return !hn::AllFalse(Tag<Key>(), hn::Gt(greatest, splat<Key>(largest_in_range)));
    }
  }

  HWY_INLINE Vec<uint32_t> load_vector(const In* x) const {
    if constexpr (sizeof(From) == 8) {
      return as<uint32_t>(float64_to_float(prepare(load(x)), prepare(load(x + lanes<double>))));
    } else {
      return as<uint32_t>(load_floats<From>(x));
    }
  }

  /// A 16-bit result would be rounded twice on its way through float32. So the float64 is rounded
  /// to odd, at two bits more than float16 has. float32 holds that exactly, down to a quarter of
  /// the smallest bfloat16.
  HWY_INLINE Vec<uint64_t> prepare(Vec<uint64_t> x) const {
    if constexpr (sizeof(To) == 4) return limit_doubles_(x);
    constexpr int dropped = rules::format_of(DType::float64).mantissa_bits -
                            rules::format_of(DType::float16).mantissa_bits - 2;
    const Vec<uint64_t> rest = splat<uint64_t>((uint64_t{1} << dropped) - 1);
    return hn::AndNot(rest, hn::Or(x, hn::Add(hn::And(x, rest), rest)));
  }

  static HWY_INLINE auto widen(const Floats& floats) {
    if constexpr (sizeof(To) == 4) {
      return floats;
    } else {
      const hn::Half<Tag<float>> half;
      std::array<Vec<Out>, 2 * std::tuple_size_v<Floats>> doubles;
      for (size_t i = 0; i < floats.size(); ++i) {
        const Vec<float> x = as<float>(floats[i]);
        doubles[2 * i] = as<Out>(hn::PromoteTo(Tag<double>(), hn::LowerHalf(half, x)));
        doubles[2 * i + 1] = as<Out>(hn::PromoteTo(Tag<double>(), hn::UpperHalf(half, x)));
      }
      return doubles;
    }
  }

  Limit<double> limit_doubles_;
  Limit<float> limit_floats_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
