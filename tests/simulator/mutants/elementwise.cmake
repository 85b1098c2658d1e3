nan8_add_mutant(no_clamp CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/device/narrow.hpp
  REPLACE "to_float<From>(clamped.bits(i))" WITH "to_float<From>(magnitudes.bits(i))"
  FAILS *Cast.*)
nan8_add_mutant(no_nan_select CHIP gfx1201 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/device/narrow.hpp
  REPLACE "flags_above(magnitudes, finite_headroom)" WITH "0"
  FAILS *Cases.AClampEatsNanOrInf)
nan8_add_mutant(ties_round_down CHIP gfx90a SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/rules/convert.hpp
  REPLACE " + ((scaled >> shift) & 1)" WITH ""
  FAILS Cast.*)
nan8_add_mutant(overflow_on_a_tie CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/rules/convert.hpp
  REPLACE "half_unit - (to.largest() & 1)" WITH "half_unit - 1"
  FAILS Cases.*)
nan8_add_mutant(negative_zero_in_fnuz CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/device/narrow.hpp
  REPLACE "has_negative_zero ? ~0U : codes + in_each_byte(0x7f)" WITH "~0U"
  FAILS Cases.*)
nan8_add_mutant(no_nan_guard CHIP gfx942 SOURCE hip/elementwise/min_max.hip
  HEADER hip/elementwise/word_min_max.hpp
  REPLACE "words.guard(winner, a.words[w], b.words[w])" WITH "winner"
  FAILS MinMax.*)
nan8_add_mutant(signalling_nan_not_quieted CHIP gfx942 SOURCE hip/elementwise/min_max.hip
  HEADER hip/elementwise/word_min_max.hpp
  REPLACE "__builtin_canonicalizef" WITH ""
  FAILS MinMax.*)
nan8_add_mutant(last_non_finite CHIP gfx942 SOURCE hip/elementwise/scan.hip
  REPLACE "min_of(a.first, b.first)" WITH "max_of(a.first + 1, b.first + 1) - 1"
  FAILS Classify.*)
nan8_add_mutant(overlap_counted_twice CHIP gfx942 SOURCE hip/elementwise/scan.hip
  HEADER hip/elementwise/map.hpp
  REPLACE "layout.overlap(place)" WITH "0"
  FAILS Layouts.*)
nan8_add_mutant(position_lost_between_launches CHIP gfx942 SOURCE hip/elementwise/scan.hip
  HEADER hip/elementwise/parts.hpp
  REPLACE "second.first_position += length" WITH "second.first_position += 0"
  FAILS Layouts.ACall*)
nan8_add_mutant(packs_overlap_in_place CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER hip/elementwise/lane_layout.hpp
  REPLACE "!part.operands.is_in_place()" WITH "true"
  FAILS Layouts.InPlace)
nan8_add_mutant(last_section_runs_over CHIP gfx942 SOURCE hip/elementwise/scan.hip
  HEADER hip/elementwise/lane_layout.hpp
  REPLACE "places[Packs - 1] = {offset, columns}" WITH "places[Packs - 1] = places[0]"
  FAILS Layouts.Padded*)
nan8_add_mutant(cpu_ties_round_down SOURCE host/cpu/elementwise/cast.cpp HEADER host/cpu/simd/narrow-inl.hpp
  REPLACE "splat<uint16_t>(0x100)" WITH "splat<uint16_t>(0)"
  FAILS Cast.*)
nan8_add_mutant(cpu_rounds_twice SOURCE host/cpu/elementwise/cast.cpp HEADER host/cpu/simd/narrow-inl.hpp
  REPLACE "hn::Min(lower_halves(first, second), splat<T>(1))" WITH "splat<T>(0)"
  FAILS Cases.*)
nan8_add_mutant(cpu_no_nan_guard SOURCE host/cpu/elementwise/min_max.cpp
  REPLACE "nan_, winner)" WITH "winner, winner)"
  FAILS MinMax.*)
nan8_add_mutant(cpu_stale_stage SOURCE host/cpu/elementwise/for_each_row.cpp
  REPLACE "tile.origin[k] != last.origin[k] ||" WITH ""
  FAILS Layouts.ABroadcast*)
nan8_add_mutant(cpu_rewrites_in_place SOURCE host/cpu/elementwise/cast.cpp HEADER host/cpu/elementwise/map-inl.hpp
  REPLACE " && may_rewrite" WITH ""
  FAILS Layouts.*)
nan8_add_mutant(noise_not_realigned CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/device/noise.hpp
  REPLACE "skipped % 2 * 16" WITH "0"
  FAILS StochasticCast.NoiseFollows*)
nan8_add_mutant(nan_becomes_inf_in_16_bits CHIP gfx942 SOURCE hip/elementwise/cast.hip
  HEADER include/nan8/device/finish.hpp
  REPLACE "quiet_shift & quiet_bits_" WITH "quiet_shift & 0"
  FAILS Cast.Every16BitCode)
nan8_add_mutant(cpu_noise_one_too_low SOURCE host/cpu/elementwise/cast.cpp HEADER host/cpu/simd/stochastic-inl.hpp
  REPLACE "hn::Ge(" WITH "hn::Gt("
  FAILS StochasticCast.AtTheThreshold*)
nan8_add_mutant(cpu_joins_rows_that_are_apart SOURCE host/cpu/elementwise/for_each_row.cpp
  REPLACE "|| do_positions_continue(operands.axes)" WITH "|| true"
  FAILS StochasticCast.NoiseFollows*)
nan8_add_mutant(cpu_step_ignored SOURCE host/cpu/runtime/noise.cpp
  REPLACE "philox.step >> 32" WITH "0"
  FAILS StochasticCast.ASeedAndAStep*)
