nan8_add_mutant(inf_enters_a_scale CHIP gfx950 SOURCE hip/quantize/quantize.hip HEADER include/nan8/rules/scaling.hpp
  REPLACE "mask - format_of(dtype_of<T>).largest()" WITH "mask - format_of(dtype_of<T>).highest()"
  FAILS Quantize.Edge*)
nan8_add_mutant(quotient_is_not_refined CHIP gfx942 SOURCE hip/quantize/quantize.hip HEADER hip/quantize/scaling.hpp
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
nan8_add_mutant(fp4_line_is_too_low CHIP gfx942 SOURCE hip/quantize/quantize_fp4.hip HEADER include/nan8/device/fp4.hpp
  REPLACE "line(0.5F, 4)" WITH "line(0.5F, 3)"
  FAILS Fp4.Ties*)
nan8_add_mutant(fp4_instruction_sees_an_inf CHIP gfx950 SOURCE hip/quantize/quantize_fp4.hip HEADER include/nan8/device/fp4.hpp
  REPLACE "value = instructions::clamp(value, bound)" WITH "void()"
  FAILS Fp4.Every16BitInputUnderSome*)
nan8_add_mutant(saturated_inf_spoils_a_block CHIP gfx942 SOURCE hip/quantize/quantize_fp4.hip HEADER hip/quantize/amax.hpp
  REPLACE "keys = without_infinities(keys)" WITH "void()"
  FAILS Fp4.ANanStays*)
nan8_add_mutant(padding_beside_is_short CHIP gfx950 SOURCE hip/quantize/quantize_fp4.hip HEADER hip/quantize/extras.hpp
  REPLACE "columns_ + i % 8" WITH "columns_ + i % 4"
  FAILS Layout32x8.EachScale*)
nan8_add_mutant(launch_starts_at_a_low_nibble CHIP gfx950 SOURCE hip/quantize/dequantize_fp4.hip
  REPLACE "(column + from_.skew) % 2" WITH "column % 2"
  FAILS Fp4.ABlockMayStart*)
nan8_add_mutant(first_pass_ignores_the_limit CHIP gfx942 SOURCE hip/quantize/measure.hip
  REPLACE "choice.limit_by(job.amax_limit);" WITH ""
  FAILS Training.TheLimit*)
nan8_add_mutant(amax_out_is_one_groups CHIP gfx942 SOURCE hip/quantize/quantize.hip HEADER hip/quantize/extras.hpp
  REPLACE "layout.lanes, GreaterAmax" WITH "layout.lanes_in_group, GreaterAmax"
  FAILS Training.AmaxOut*)
nan8_add_mutant(each_launch_repeats_its_noise CHIP gfx942 SOURCE hip/quantize/stochastic.hip HEADER hip/quantize/kernel.hpp
  REPLACE "part.origin[position]" WITH "0"
  FAILS StochasticQuantize.TheUsual*)
nan8_add_mutant(fake_fnuz_has_minus_zero CHIP gfx950 SOURCE hip/quantize/fake_quantize.hip
  REPLACE "? -0.0F : 0.0F" WITH "? -0.0F : -0.0F"
  FAILS FakeQuantize.Edge*)
nan8_add_mutant(place_among_codes_is_not_cut_off CHIP gfx942 SOURCE hip/quantize/stochastic.hip HEADER include/nan8/device/code_line.hpp
  REPLACE "four_times(-half_step_)" WITH "four_times(0)"
  FAILS StochasticQuantize.TheLastBit*)
