/// Dequantizes one tile, which is also the second half of fake_quantize.
#pragma once

#include <algorithm>
#include <span>

#include "host/cpu/quantize/for_each_tile.hpp"

namespace nan8::cpu_backend {

/// fp4 codes are widened as the codes of this format that have the same values.
inline constexpr DType fp4_stand_in = DType::float8_e4m3fn;

/// Whether every scale is above zero and keeps `largest_code` at or below `ceiling`. Those two are
/// float32 bits. It is inlined, so that its loop gets its caller's instruction set.
[[gnu::always_inline]] inline bool are_scales_moderate(const TileRows& rows, uint32_t largest_code,
                                                       uint32_t ceiling) {
  uint32_t below_largest = 0;  // 0 wraps around, and negative scales have large bits anyway
  for (const uint32_t scale : std::span(rows.scales, rows.blocks())) {
    below_largest = std::max(below_largest, scale - 1);
  }
  return below_largest < rules::f32::largest &&
         rules::bits_of(rules::as_float(largest_code) * rules::as_float(below_largest + 1)) <=
             ceiling;
}

/// `rows.in` has a byte for each code. If `from` is fp4, that is its stand-in.
using DequantizeTile = void (*)(DType to, DType from, const TileRows& rows);

/// The one that was compiled for the context's instruction set.
DequantizeTile tile_dequantizer(const nan8_context& context);

}  // namespace nan8::cpu_backend
