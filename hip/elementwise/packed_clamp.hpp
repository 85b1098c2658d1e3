/// rules::Clamp for 16- and 8-bit types, by the packed 16-bit min and max instructions.
#pragma once

#include "hip/elementwise/word_test.hpp"
#include "hip/runtime/halves.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8::gpu_backend {

/// Bytes are clamped as the upper bytes of halves, in two rounds. Whatever the lower byte of a half
/// holds, it can't change which upper byte a min or max gives.
template <class Bits>
class PackedClamp {
 public:
  constexpr PackedClamp(const rules::Clamp<Bits>& rule, const rules::Format& format)
      : nans_(format, rules::Class::nan),
        for_nan_(in_each(rule.for_nan)),
        unsigned_floor_(in_each(rule.unsigned_floor)),
        unsigned_ceiling_(in_each(rule.unsigned_ceiling)),
        signed_floor_(in_each(Bits(rule.signed_floor))),
        signed_ceiling_(in_each(Bits(rule.signed_ceiling))) {}

  template <int N>
  __device__ Pack<Bits, N> operator()(Pack<Bits, N> x) const {
#pragma unroll
    for (uint32_t& word : x.words) {
      uint32_t clamped = clamp_halves(word);
      if constexpr (sizeof(Bits) == 1) {
        clamped = device::instructions::pick_bytes<1, 5, 3, 7>(clamp_halves(word << 8), clamped);
      }
      word = device::detail::select_bits(nans_.element_masks(word), for_nan_, clamped);
    }
    return x;
  }

 private:
  static constexpr uint32_t in_each(Bits code) {
    return device::detail::in_each_element<Bits>(code);
  }

  __device__ uint32_t clamp_halves(uint32_t x) const {
    x = halves::min_unsigned(halves::max_unsigned(x, unsigned_floor_), unsigned_ceiling_);
    return halves::min_signed(halves::max_signed(x, signed_floor_), signed_ceiling_);
  }

  WordTest<Bits> nans_;
  uint32_t for_nan_;
  uint32_t unsigned_floor_;
  uint32_t unsigned_ceiling_;
  uint32_t signed_floor_;
  uint32_t signed_ceiling_;
};

}  // namespace nan8::gpu_backend
