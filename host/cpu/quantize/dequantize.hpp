/// Dequantizes one tile, which is also the second half of fake_quantize.
#pragma once

#include "host/cpu/quantize/for_each_tile.hpp"

namespace nan8::cpu_backend {

/// fp4 codes are widened as the codes of this format that have the same values.
inline constexpr DType fp4_stand_in = DType::float8_e4m3fn;

/// `rows.in` has a byte for each code. If `from` is fp4, that is its stand-in.
using DequantizeTile = void (*)(DType to, DType from, const TileRows& rows);

/// The one that was compiled for the context's instruction set.
DequantizeTile tile_dequantizer(const nan8_context& context);

}  // namespace nan8::cpu_backend
