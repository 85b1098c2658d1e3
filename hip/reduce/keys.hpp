/// rules::Ordering for packs: five instructions for a 32-bit key, and five for two narrower ones.
#pragma once

#include <array>
#include <limits>

#include "hip/runtime/halves.hpp"
#include "hip/runtime/memory.hpp"
#include "nan8/device/instructions.hpp"
#include "nan8/rules/ordering.hpp"

namespace nan8::gpu_backend {

/// Maps elements to keys and back. The greatest key wins, and equal keys tie.
///
/// An Ordering makes all NaNs tie by clamping their keys on both sides. Here the keys are shifted
/// until the NaNs' lie at the very end of the range, so that one saturating addition does it.
template <class Bits>
class Keys {
  using Rule = rules::Ordering<Bits>;

  /// A byte is keyed as the top of a 16-bit half.
  static constexpr int padding = sizeof(Bits) == 1 ? 8 : 0;

 public:
  using Key = std::conditional_t<sizeof(Bits) == 8, int64_t, int32_t>;

  /// Whether keys fit in 16 bits, which leaves half of a word for a position.
  static constexpr bool are_narrow = sizeof(Bits) <= 2;
  static constexpr Key lowest = are_narrow ? INT16_MIN : std::numeric_limits<Key>::min();

  explicit Keys(const rules::Order& order)
      : rule_(order),
        shift_(shift_for(rule_)),
        of_nan_(shifted_key(Bits(order.format.nan()))),
        of_zeros_(order.zeros == rules::Zeros::equal && order.format.has_negative_zero()
                      ? shifted_key(0)
                      : of_nan_),
        unsigned_codes_(line_through(0)),
        signed_codes_(line_through(Bits(-2))),
        pivot_above_half_(rule_.pivot == order.format.sign() ? halves::both(1) : 0) {}

  /// A copy for many packs. An instruction can take only one operand from a scalar register, so
  /// this keeps the other in a vector register.
  __device__ Keys for_a_loop() const {
    Keys copy = *this;
    if constexpr (are_narrow) {
      for (Line* line : {&copy.unsigned_codes_, &copy.signed_codes_})
        line->intercept = platform::opaque(line->intercept);
    } else if constexpr (sizeof(Bits) == 4) {
      copy.rule_.turn = platform::opaque(rule_.turn);
    }
    return copy;
  }

  __device__ Key of(Bits x) const {
    Pack<Bits, 4> pack{};
    pack.set_bits(0, x);
    return of(pack)[0];
  }

  template <int N>
  __device__ std::array<Key, N> of(Pack<Bits, N> pack) const {
    std::array<Key, N> keys;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if constexpr (are_narrow) {
        keys[i] = int16_t(of_halves(pair(pack, i / 2)) >> (i % 2 * 16));
      } else if constexpr (sizeof(Bits) == 4) {
        keys[i] = platform::add_saturating(rule_.raw_key(pack.bits(i)), shift_);
      } else {
        keys[i] = rule_.key(pack.bits(i));
      }
    }
    return keys;
  }

  /// Whether several codes have this key, as NaNs do, and zeros where they count as equal.
  __device__ bool is_shared(Key key) const { return key == of_nan_ || key == of_zeros_; }

  /// The code of a key that isn't shared.
  __device__ Bits code_of(Key key) const {
    using Unsigned = std::make_unsigned_t<Key>;
    return rule_.code_of(typename Rule::Key((Unsigned(key) - Unsigned(shift_)) >> padding));
  }

 private:
  /// Among codes with the same top bit, a raw key is `slope * code + intercept`, in both halves.
  struct Line {
    uint32_t slope;
    uint32_t intercept;

    __device__ uint32_t operator()(uint32_t codes) const {
      return halves::multiply_add(codes, slope, intercept);
    }
  };

  static Key shift_for(const Rule& rule) {
    if (sizeof(Bits) == 8) return 0;  // no instruction saturates at that width
    if (rule.ceiling == Rule::top) return (Key{Rule::bottom} - rule.floor) * (1 << padding);
    return (Key{Rule::top} - rule.ceiling + 1) * (1 << padding) - 1;
  }

  Key shifted_key(Bits x) const { return Key{rule_.key(x)} * (1 << padding) + shift_; }

  Line line_through(Bits code) const {
    const auto key = uint32_t(rule_.raw_key(code));
    const auto slope = uint32_t(int8_t(uint32_t(rule_.raw_key(Bits(code + 1))) - key));
    return {halves::both(uint16_t(slope)),
            halves::both(uint16_t((key - slope * uint32_t(code)) << padding))};
  }

  /// Elements 2 * i and 2 * i + 1, each at the top of its half.
  template <int N>
  static __device__ uint32_t pair(Pack<Bits, N> pack, int i) {
    using device::instructions::pick_bytes;
    if constexpr (sizeof(Bits) == 2) return pack.words[i];
    const uint32_t word = pack.words[i / 2];
    return i % 2 == 0 ? pick_bytes<4, 0, 4, 1>(word, 0) : pick_bytes<4, 2, 4, 3>(word, 0);
  }

  __device__ uint32_t of_halves(uint32_t codes) const {
    // FNUZ's NaN, the byte 80, has its top bit set but lies on the line of the codes below it.
    const uint32_t is_signed = halves::sign_masks(
        sizeof(Bits) == 1 ? halves::subtract_or_zero(codes, pivot_above_half_) : codes);
    const uint32_t raw = (signed_codes_(codes) & is_signed) | (unsigned_codes_(codes) & ~is_signed);
    return halves::add_saturating(raw, halves::both(uint16_t(shift_)));
  }

  Rule rule_;
  Key shift_;
  Key of_nan_;
  Key of_zeros_;
  Line unsigned_codes_;
  Line signed_codes_;
  uint32_t pivot_above_half_;
};

}  // namespace nan8::gpu_backend
