/// Widens fp8. In every wider format, all but the upper 16 bits of the result are zero.
#if defined(NAN8_CPU_WIDEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_WIDEN_INL
#undef NAN8_CPU_WIDEN_INL
#else
#define NAN8_CPU_WIDEN_INL
#endif

#include <array>

#include "host/cpu/simd/vectors-inl.hpp"
#include "host/plan/elementwise/jobs.hpp"
#include "nan8/rules/convert.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// rules::widen.
///
/// Those 16 bits are a multiple of the code's magnitude plus an offset, which is the same for all
/// normal numbers: from e4m3fn to bfloat16 they are 16 * magnitude + 3C00. Zero, the subnormals,
/// Inf and NaN each have an offset of their own. That makes fewer than 16 offsets, so a byte
/// shuffle can look them up.
template <class To>
class Widen {
 public:
  using Out = BitsOf<To>;

  explicit Widen(DType from) : sign_alone_is_nan_(!rules::format_of(from).has_negative_zero()) {
    const Table* table = nullptr;
    with_fp8_type(from, [&]<class From>(From) {
      constexpr rules::Format format = rules::format_of(dtype_of<From>);
      static_assert(format.magnitude_mask() - format.largest() <= turn &&
                        turn + format.smallest_normal() <= normal_entry,
                    "the format has more special codes than the table has room for");
      static constexpr Table of_this_type = make_table(format);
      table = &of_this_type;
    });
    stretch_ = splat<uint16_t>(table->stretch);
    low_offsets_ = hn::LoadDup128(Tag<uint8_t>(), table->low_offsets);
    high_offsets_ = hn::LoadDup128(Tag<uint8_t>(), table->high_offsets);
  }

  HWY_INLINE std::array<Vec<Out>, sizeof(Out)> operator()(Vec<uint8_t> codes) const {
    const Vec<uint8_t> code = permute_words<before_zips>(codes);
    const Vec<uint8_t> sign = splat<uint8_t>(0x80);
    const Vec<uint8_t> turned = hn::AndNot(sign, hn::Add(code, splat<uint8_t>(turn)));
    Vec<uint8_t> entry = hn::Min(turned, splat<uint8_t>(normal_entry));
    if (HWY_UNLIKELY(sign_alone_is_nan_))
      entry = select(hn::Eq(code, sign), splat<uint8_t>(sign_alone_entry), entry);
    auto [first, second] = zip(turned, splat<uint8_t>(0));
    auto [first_offset, second_offset] =
        zip(hn::TableLookupBytes(low_offsets_, entry),
            hn::Xor(hn::TableLookupBytes(high_offsets_, entry), hn::And(code, sign)));
    return with_zeros_below(hn::Add(hn::Mul(first, stretch_), first_offset),
                            hn::Add(hn::Mul(second, stretch_), second_offset));
  }

 private:
  static constexpr rules::Format to = rules::format_of(dtype_of<To>);
  static constexpr int low_bits = to.bits - 16;

  // Adding `turn` modulo 128 moves the top four magnitudes, with Inf and NaN, to just below zero
  // and the subnormals. Then all special codes come first, and a minimum gives the table's entry.
  static constexpr int turn = 4;
  static constexpr int normal_entry = turn + 8;
  static constexpr int sign_alone_entry = normal_entry + 1;

  struct Table {
    alignas(16) uint8_t low_offsets[16];
    alignas(16) uint8_t high_offsets[16];
    int stretch;
  };

  static constexpr Table make_table(const rules::Format& from) {
    Table table{{}, {}, 1 << (to.mantissa_bits - low_bits - from.mantissa_bits)};
    for (int entry = 0; entry <= sign_alone_entry; ++entry) {
      const uint64_t code = entry == sign_alone_entry ? 0x80 : (entry - turn) & 0x7f;
      const uint64_t offset = (rules::widen<uint64_t>(to, from, code) >> low_bits) -
                              ((code + turn) & 0x7f) * table.stretch - ((code & 0x80) << 8);
      table.low_offsets[entry] = uint8_t(offset);
      table.high_offsets[entry] = uint8_t(offset >> 8);
    }
    return table;
  }

  /// Pairs the lanes within each 128-bit section, which costs less than across them.
  template <class V>
  static HWY_INLINE auto zip(V low, V high) {
    const Tag<hwy::MakeWide<hn::TFromV<V>>> wide;
    return std::array{hn::ZipLower(wide, low, high), hn::ZipUpper(wide, low, high)};
  }

  /// Deals the codes out to the sections, so that they are in order again after the zips.
  static constexpr int before_zips(int word) {
    constexpr int run = sizeof(Out) == 2 ? 2 : 1;
    return (word % 4 / run * vector_sections + word / 4) * run + word % run;
  }

  static HWY_INLINE std::array<Vec<Out>, sizeof(Out)> with_zeros_below(Vec<uint16_t> first,
                                                                       Vec<uint16_t> second) {
    if constexpr (sizeof(Out) == 2) {
      return {first, second};
    } else {
      auto [a, b] = zip(splat<uint16_t>(0), first);
      auto [c, d] = zip(splat<uint16_t>(0), second);
      if constexpr (sizeof(Out) == 4) {
        return {a, b, c, d};
      } else {
        const hn::Half<Tag<uint32_t>> half;
        const auto raise = [](auto part) HWY_ATTR {
          return hn::ShiftLeft<32>(hn::PromoteTo(Tag<Out>(), part));
        };
        return {raise(hn::LowerHalf(half, a)), raise(hn::UpperHalf(half, a)),
                raise(hn::LowerHalf(half, b)), raise(hn::UpperHalf(half, b)),
                raise(hn::LowerHalf(half, c)), raise(hn::UpperHalf(half, c)),
                raise(hn::LowerHalf(half, d)), raise(hn::UpperHalf(half, d))};
      }
    }
  }

  Vec<uint16_t> stretch_;
  Vec<uint8_t> low_offsets_;
  Vec<uint8_t> high_offsets_;
  bool sign_alone_is_nan_;
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
