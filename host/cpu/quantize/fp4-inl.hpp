/// Moves a tile's fp4 codes between their packed form and the bytes of `TileRows::codes`.
///
/// Narrow leaves a code's magnitude in the low bits of a byte and its sign in the top one, and
/// Widen wants the fp8 code of the same value. So -1.5 is 83 as it comes from the first, B in
/// memory, and BC as it goes to the second.
#if defined(NAN8_CPU_FP4_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_FP4_INL
#undef NAN8_CPU_FP4_INL
#else
#define NAN8_CPU_FP4_INL
#endif

#include <algorithm>
#include <array>

#include "host/cpu/quantize/dequantize.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// A byte for each 16-bit lane.
using PackedTag = hn::Rebind<uint8_t, Tag<int16_t>>;

/// ORs each byte's high half into its low half, which brings Narrow's sign down to its place.
HWY_INLINE Vec<uint16_t> as_nibbles(Vec<uint8_t> narrowed) {
  const Vec<uint16_t> pairs = as<uint16_t>(narrowed);
  return hn::And(hn::Or(pairs, hn::ShiftRight<4>(pairs)), splat<uint16_t>(0x0f0f));
}

HWY_INLINE Vec<uint8_t> stand_ins_for(Vec<uint16_t> nibbles) {
  alignas(16) static constexpr auto table = [] {
    std::array<uint8_t, 16> codes{};
    for (uint32_t i = 0; i < codes.size(); ++i) {
      codes[i] = uint8_t(rules::widen(rules::format_of(fp4_stand_in),
                                      rules::format_of(DType::float4_e2m1fn_x2), i));
    }
    return codes;
  }();
  return hn::TableLookupBytes(hn::LoadDup128(Tag<uint8_t>(), table.data()), as<uint8_t>(nibbles));
}

/// Calls `f(row, column, codes)` for vectors that cover the tile. The last of a row may overlap the
/// one before, and starts on a whole byte all the same.
template <class F>
HWY_INLINE void for_each_vector_of_codes(const TileRows& rows, F f) {
  const int64_t length = round_up(rows.length, 2);
  for (int64_t row = 0; row < rows.count; ++row) {
    uint8_t* codes = rows.codes + row * rows.dense_stride();
    for (int64_t next = 0; next < length; next += lanes<uint8_t>) {
      const int64_t at = std::min(next, length - lanes<uint8_t>);
      f(row, at, codes + at);
    }
  }
}

/// From Narrow's form to `rows.out`.
inline void pack_fp4(const TileRows rows) {
  for_each_vector_of_codes(rows, [&](int64_t row, int64_t column, const uint8_t* codes) HWY_ATTR {
    const Vec<uint16_t> nibbles = as_nibbles(load(codes));
    const Vec<uint16_t> pairs =
        hn::And(hn::Or(nibbles, hn::ShiftRight<4>(nibbles)), splat<uint16_t>(0xff));
    hn::StoreU(hn::DemoteTo(PackedTag(), as<int16_t>(pairs)), PackedTag(),
               static_cast<uint8_t*>(rows.out) + row * rows.out_stride + (column >> 1));
  });
}

/// From `rows.in` to Widen's form.
inline void unpack_fp4(const TileRows rows) {
  for_each_vector_of_codes(rows, [&](int64_t row, int64_t column, uint8_t* codes) HWY_ATTR {
    const uint8_t* packed =
        static_cast<const uint8_t*>(rows.in) + row * rows.in_stride + (column >> 1);
    prefetch_after<Cache::second>(packed, 1, rows.ahead);
    const Vec<uint16_t> pairs = hn::PromoteTo(Tag<uint16_t>(), hn::LoadU(PackedTag(), packed));
    const Vec<uint16_t> nibbles =
        hn::And(hn::Or(pairs, hn::ShiftLeft<4>(pairs)), splat<uint16_t>(0x0f0f));
    store<uint8_t>(stand_ins_for(nibbles), codes);
  });
}

/// From Narrow's form to Widen's, in place. Whatever is in the rows' padding is recoded too.
inline void recode_fp4(const TileRows rows) {
  for (int64_t i = 0; i < rows.count * rows.dense_stride(); i += lanes<uint8_t>)
    store<uint8_t>(stand_ins_for(as_nibbles(load(rows.codes + i))), rows.codes + i);
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
