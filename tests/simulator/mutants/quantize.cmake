nan8_add_mutant(inf_enters_a_scale CHIP gfx950 SOURCE hip/quantize/quantize.hip HEADER hip/quantize/amax.hpp
  REPLACE ".highest() << shift)" WITH ".highest() << shift) - 2"
  FAILS Quantize.Edge*)
nan8_add_mutant(no_saturation CHIP gfx942 SOURCE hip/quantize/dequantize.hip HEADER include/nan8/rules/scaling.hpp
  REPLACE "min_of(product, max_of(magnitude, largest))" WITH "product"
  FAILS Quantize.Every*)
nan8_add_mutant(cpu_last_scale_wins SOURCE host/cpu/quantize/for_each_tile.cpp
  REPLACE "seen < value &&" WITH "seen != value &&"
  FAILS Quantize.*)
nan8_add_mutant(cpu_callers_rounding SOURCE host/cpu/quantize/for_each_tile.cpp
  REPLACE "fesetmode(FE_DFL_MODE);" WITH ""
  FAILS Environment.*)
