/// rules::Classify for all the elements of a 32-bit word at once.
#pragma once

#include "hip/runtime/halves.hpp"
#include "hip/runtime/memory.hpp"
#include "nan8/device/words.hpp"
#include "nan8/rules/classify.hpp"

namespace nan8::gpu_backend {

/// halves::sign_masks, for a selection of bits. If LLVM could see where the masks come from, it
/// would select each half apart, in three times the instructions.
__device__ inline uint32_t masks_of_halves(uint32_t word) {
  return platform::opaque(halves::sign_masks(word));
}

/// Finds the NaNs, the Infs or both among elements of `Bits`.
///
/// Each of those sets is the magnitudes above some limit, or else one code, which an XOR turns into
/// the highest. Adding the distance from the limit to the highest magnitude then carries into the
/// top bit of just those elements, and never into a neighbour. For bfloat16's NaNs, which are the
/// magnitudes above 7F80, it adds 007F.
template <class Bits>
class WordTest {
  /// A 64-bit element is tested by its upper word, with the lower one folded into the last bit.
  using Tested = std::conditional_t<sizeof(Bits) == 8, uint32_t, Bits>;
  static constexpr int dropped_bits = 8 * (sizeof(Bits) - sizeof(Tested));
  static constexpr uint32_t low_bits = Tested(-1) >> 1;

 public:
  /// For `finite` it finds the elements that are not in the class.
  constexpr WordTest(const rules::Format& format, rules::Class wanted) {
    if (wanted == rules::Class::infinite) {
      if (format.has_infinity()) find_code(format.highest());
    } else if (format.has_nan() && !format.has_negative_zero()) {
      find_code(format.nan());
      unchecked_ = 0;  // FNUZ and e8m0 need the top bit to tell their NaN from a number
    } else if (format.has_nan()) {
      const uint64_t limit = wanted == rules::Class::nan ? format.highest() : format.largest();
      headroom_ = in_each(low_bits - (limit >> dropped_bits));
    }
  }

  template <int N>
  __device__ bool finds_any(Pack<Bits, N> x) const {
    uint32_t all = 0;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) {
      for (const uint32_t word : top_bits(x.quad(q)).words) all |= word;
    }
    return (all & ~in_each(low_bits)) != 0;
  }

  /// 1 in the byte of each element that is found, and 0 in the others.
  __device__ uint32_t bytes(Pack<Bits, 4> x) const {
    return device::detail::sign_bits(top_bits(x)) >> 7;
  }

  /// Bit `i` is set if element `i` is found.
  template <int N>
  __device__ uint32_t mask(Pack<Bits, N> x) const {
    constexpr uint32_t gathers_bytes = 0x10204080;  // moves bits 0, 8, 16 and 24 to bits 28 to 31
    uint32_t mask = 0;
#pragma unroll
    for (int q = 0; q < N / 4; ++q) mask |= bytes(x.quad(q)) * gathers_bytes >> 28 << (4 * q);
    return mask;
  }

  /// All ones in each 8- or 16-bit element that is found.
  __device__ uint32_t element_masks(uint32_t word) const {
    if constexpr (sizeof(Bits) == 2) return masks_of_halves(top_bits(word));
    const uint32_t flags = top_bits(word) & ~in_each(low_bits);
    return 2 * flags - (flags >> 7);
  }

 private:
  static constexpr uint32_t in_each(uint64_t bits) {
    return device::detail::in_each_element<Tested>(bits);
  }

  constexpr void find_code(uint64_t code) {
    flip_ = in_each(Tested(~code >> dropped_bits));
    headroom_ = in_each(1);
  }

  /// The answers, in the elements' top bits. Their other bits mean nothing.
  __device__ uint32_t top_bits(uint32_t word) const {
    word ^= flip_;
    const uint32_t sums = (word & in_each(low_bits)) + headroom_;
    return sizeof(Bits) == 1 ? sums & (word | unchecked_) : sums;
  }

  __device__ Pack<Tested, 4> top_bits(Pack<Bits, 4> x) const {
    Pack<Tested, 4> result;
#pragma unroll
    for (int w = 0; w < result.word_count; ++w) {
      if constexpr (sizeof(Bits) == 8) {
        result.words[w] = top_bits(x.words[2 * w + 1] | min_of(x.words[2 * w], 1U));
      } else {
        result.words[w] = top_bits(x.words[w]);
      }
    }
    return result;
  }

  uint32_t flip_ = 0;
  uint32_t headroom_ = 0;  // 0 finds nothing
  uint32_t unchecked_ = ~0U;
};

}  // namespace nan8::gpu_backend
