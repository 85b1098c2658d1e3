/// Widens fp8 in 16-bit lanes. In every wider format, the result's other bits are zero.
#if defined(NAN8_CPU_WIDEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_WIDEN_INL
#undef NAN8_CPU_WIDEN_INL
#else
#define NAN8_CPU_WIDEN_INL
#endif

#include <array>

#include "host/cpu/vectors-inl.hpp"
#include "nan8/rules/convert.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// rules::widen.
template <class To>
class Widen {
 public:
  using Out = BitsOf<To>;

  explicit Widen(const rules::Format& from)
      : stretch_(splat<uint16_t>(1 << (mantissa_bits - from.mantissa_bits))),
        rebias_(splat<uint16_t>((to.bias - from.bias) * (1 << mantissa_bits))),
        largest_(splat<int16_t>(from.largest())),
        highest_(splat<int16_t>(from.highest())),
        unsigned_nan_(splat<uint16_t>(from.nan())) {
    alignas(16) std::array<uint16_t, table_size> table;
    for (uint64_t code = 0; code < table_size; ++code) {
      table[code] = uint16_t(rules::widen_magnitude(to, from, code) >> low_bits);
    }
    smallest_ = hn::LoadDup128(Tag<uint16_t>(), table.data());
  }

  HWY_INLINE Vec<Out> operator()(const uint8_t* codes) const {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag<Out>>(), codes);
    if constexpr (sizeof(Out) == 8) {
      return widen(
          hn::PromoteTo(Tag<Out>(), hn::PromoteTo(hn::Rebind<uint32_t, Tag<Out>>(), bytes)));
    } else {
      return widen(hn::PromoteTo(Tag<Out>(), bytes));
    }
  }

 private:
  static constexpr rules::Format to = rules::format_of(dtype_of<To>);
  static constexpr int low_bits = to.bits - 16;
  static constexpr int mantissa_bits = to.mantissa_bits - low_bits;
  static constexpr int table_size = 8;  // covers the subnormals of every fp8 format

  HWY_INLINE Vec<Out> widen(Vec<Out> codes) const {
    const Vec<uint16_t> code = as<uint16_t>(codes);
    const Vec<uint16_t> magnitude = hn::And(code, splat<uint16_t>(0x7f));
    const Vec<int16_t> ordered = as<int16_t>(magnitude);
    const Vec<uint16_t> byte_pair =
        hn::Add(hn::Mul(magnitude, splat<uint16_t>(0x202)), splat<uint16_t>(0x100));
    const Vec<uint16_t> nan = splat<uint16_t>(to.nan() >> low_bits);

    Vec<uint16_t> top = hn::Add(hn::Mul(magnitude, stretch_), rebias_);
    top = select(hn::Lt(ordered, splat<int16_t>(table_size)),
                 hn::TableLookupBytes(smallest_, byte_pair), top);
    top = select(hn::Gt(ordered, largest_), splat<uint16_t>(to.highest() >> low_bits), top);
    top = select(hn::Gt(ordered, highest_), nan, top);
    top = hn::Or(top, hn::ShiftLeft<8>(hn::Xor(code, magnitude)));
    top = select(hn::Eq(code, unsigned_nan_), nan, top);
    return hn::ShiftLeft<low_bits>(as<Out>(top));
  }

  Vec<uint16_t> stretch_;
  Vec<uint16_t> rebias_;
  Vec<int16_t> largest_;
  Vec<int16_t> highest_;
  Vec<uint16_t> unsigned_nan_;
  Vec<uint16_t> smallest_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
