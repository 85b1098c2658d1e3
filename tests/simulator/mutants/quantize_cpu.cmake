nan8_add_mutant(cpu_zero_scale_is_moderate SOURCE host/cpu/quantize/dequantize.cpp HEADER host/cpu/quantize/dequantize.hpp
  REPLACE "scale - 1)" WITH "std::max(scale, 1U) - 1)"
  FAILS Scales.DequantizeTakesAnyValue*)
nan8_add_mutant(cpu_last_scale_wins SOURCE host/cpu/quantize/tile_scales.cpp HEADER host/cpu/quantize/tile_scales.hpp
  REPLACE "seen < value &&" WITH "seen != value &&"
  FAILS Quantize.*)
nan8_add_mutant(cpu_callers_rounding SOURCE host/cpu/quantize/for_each_tile.cpp
  REPLACE "const DefaultFloatMode mode;" WITH ""
  FAILS Environment.*)
nan8_add_mutant(cpu_tile_starts_at_its_byte SOURCE host/cpu/quantize/for_each_tile.cpp
  REPLACE "lead == 1" WITH "false"
  FAILS Fp4.ABlockMayStart*)
nan8_add_mutant(cpu_tiles_repeat_their_noise SOURCE host/cpu/quantize/for_each_tile.cpp
  REPLACE "tile.origin[position] + offset" WITH "offset"
  FAILS StochasticQuantize.TheUsual*)
nan8_add_mutant(cpu_tiles_share_rows_of_32x8 SOURCE host/cpu/quantize/tile_scales.cpp
  REPLACE "tile.first_row + row" WITH "row"
  FAILS Layout32x8.AnyMatrix*)
nan8_add_mutant(cpu_fnuz_keeps_a_negative_zero SOURCE host/cpu/quantize/quantize.cpp HEADER host/cpu/quantize/round_trip-inl.hpp
  REPLACE "to.has_negative_zero() ? f32::sign : 0" WITH "f32::sign"
  FAILS FakeQuantize.EveryFinite*)
