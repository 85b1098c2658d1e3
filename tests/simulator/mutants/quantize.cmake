nan8_add_mutant(inf_enters_a_scale CHIP gfx950 SOURCE hip/quantize/quantize.hip HEADER include/nan8/rules/scaling.hpp
  REPLACE "mask - format_of(dtype_of<T>).largest()" WITH "mask - format_of(dtype_of<T>).highest()"
  FAILS Quantize.Edge*)
nan8_add_mutant(quotient_is_not_refined CHIP gfx942 SOURCE hip/quantize/quantize.hip HEADER hip/quantize/encode.hpp
  REPLACE "i < 2" WITH "i < 0"
  FAILS Quantize.QuotientsNearTies*)
nan8_add_mutant(last_carry_is_lost CHIP gfx942 SOURCE hip/quantize/measure.hip
  REPLACE "chunk * chunks.length < extent" WITH "(chunk + 1) * chunks.length < extent"
  FAILS Quantize.LargeBlocks*)
nan8_add_mutant(stage_is_read_early CHIP gfx950 SOURCE hip/quantize/dequantize.hip HEADER hip/quantize/transposed.hpp
  REPLACE "__syncthreads()" WITH "void()"
  FAILS Quantize.Transposed*)
nan8_add_mutant(no_saturation CHIP gfx942 SOURCE hip/quantize/dequantize.hip HEADER include/nan8/rules/scaling.hpp
  REPLACE "min_of(magnitude, largest)" WITH "max_of(magnitude, min_of(magnitude, largest))"
  FAILS Quantize.Every*)
