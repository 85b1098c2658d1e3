# Each mutant is the suite with one piece of a file replaced. Its test passes if the suite fails.
# SOURCE is compiled again with it: for CHIP, or else for the CPU.
function(nan8_add_mutant name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "CHIP;SOURCE;HEADER;REPLACE;WITH;FAILS" "")
  if(NOT _HEADER)
    set(_HEADER ${_SOURCE})
  endif()
  set(header ${nan8_SOURCE_DIR}/${_HEADER})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} original)
  string(REPLACE "${_REPLACE}" "${_WITH}" mutated "${original}")
  if(mutated STREQUAL original)
    message(FATAL_ERROR "Mutant ${name}: ${_HEADER} doesn't contain '${_REPLACE}'")
  endif()
  set(overlay ${CMAKE_CURRENT_BINARY_DIR}/mutants/${name})
  file(CONFIGURE OUTPUT ${overlay}/${_HEADER} CONTENT "@mutated@" @ONLY)

  nan8_add_executable(mutant_${name})
  target_include_directories(mutant_${name} BEFORE PRIVATE ${overlay} ${overlay}/include)
  set(source ${nan8_SOURCE_DIR}/${_SOURCE})
  if(_HEADER STREQUAL _SOURCE)
    set(source ${overlay}/${_SOURCE})
  endif()
  if(_CHIP)
    nan8_add_simulated_sources(mutant_${name} ${_CHIP} ${source})
    set(backend gpu)
  else()
    target_sources(mutant_${name} PRIVATE ${source})
    target_link_libraries(mutant_${name} PRIVATE nan8_highway)
    set(_CHIP gfx942)
    set(backend threads)
  endif()
  target_compile_options(mutant_${name} PRIVATE -w)
  target_link_libraries(mutant_${name} PRIVATE nan8_suite nan8_${_CHIP})
  add_test(NAME mutant.${name} COMMAND mutant_${name} --gtest_filter=${_FAILS}/${backend} --gtest_fail_fast)
  set_tests_properties(mutant.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "\\[  FAILED  \\]" LABELS mutant)
endfunction()

nan8_add_mutant(no_clamp CHIP gfx942 SOURCE hip/cast.hip HEADER include/nan8/device.hpp
  REPLACE "min_of(magnitude, ceiling)" WITH "magnitude" FAILS *Cast.*)
nan8_add_mutant(no_nan_select CHIP gfx1201 SOURCE hip/cast.hip HEADER include/nan8/device.hpp
  REPLACE "ones_above(magnitudes, finite_headroom)" WITH "0"
  FAILS *Cases.AClampEatsNanOrInf)
nan8_add_mutant(no_barrier CHIP gfx950 SOURCE hip/reduce.hip HEADER hip/reduce/window.hpp
  REPLACE "= records;\n    __syncthreads();" WITH "= records;" FAILS *Segments.Balanced*)
nan8_add_mutant(ties_round_down CHIP gfx90a SOURCE hip/cast.hip HEADER include/nan8/rules/convert.hpp
  REPLACE " + ((scaled >> shift) & 1)" WITH ""
  FAILS Cast.*)
nan8_add_mutant(overflow_on_a_tie CHIP gfx942 SOURCE hip/cast.hip HEADER include/nan8/rules/convert.hpp
  REPLACE "half_step - (to.largest() & 1)" WITH "half_step - 1"
  FAILS Cases.*)
nan8_add_mutant(negative_zero_in_fnuz CHIP gfx942 SOURCE hip/cast.hip HEADER include/nan8/device.hpp
  REPLACE "has_negative_zero ? ~0U : codes + in_each_byte(0x7f)" WITH "~0U"
  FAILS Cases.*)
nan8_add_mutant(no_nan_guard CHIP gfx942 SOURCE hip/min_max.hip HEADER include/nan8/rules/ordering.hpp
  REPLACE "quiet(op(operands...))" WITH "op(operands...)"
  FAILS MinMax.*)
nan8_add_mutant(last_tie_wins CHIP gfx942 SOURCE hip/reduce.hip HEADER host/reduce_job.hpp
  REPLACE "a.position < b.position" WITH "a.position > b.position"
  FAILS Cases.*)
nan8_add_mutant(a_lost_carry CHIP gfx1201 SOURCE hip/reduce.hip HEADER hip/reduce/carries.hpp
  REPLACE "first_share + worker.index" WITH "first_share + worker.index + 1"
  FAILS Segments.Balanced*)
nan8_add_mutant(last_non_finite CHIP gfx942 SOURCE hip/scan.hip HEADER host/nonfinite.hpp
  REPLACE "min_of(a.first, b.first)" WITH "max_of(a.first + 1, b.first + 1) - 1"
  FAILS Classify.*)
nan8_add_mutant(inf_enters_a_scale CHIP gfx950 SOURCE hip/quantize.hip HEADER hip/scaled/amax.hpp
  REPLACE ".highest() << shift)" WITH ".highest() << shift) - 2"
  FAILS Quantize.Edge*)
nan8_add_mutant(no_saturation CHIP gfx942 SOURCE hip/dequantize.hip HEADER include/nan8/rules/scaling.hpp
  REPLACE "min_of(product, max_of(magnitude, largest))" WITH "product"
  FAILS Quantize.Every*)
nan8_add_mutant(cpu_ties_round_down SOURCE host/cpu/cast.cpp HEADER host/cpu/narrow-inl.hpp
  REPLACE "splat<uint16_t>(0x100)" WITH "splat<uint16_t>(0)"
  FAILS Cast.*)
nan8_add_mutant(cpu_rounds_twice SOURCE host/cpu/cast.cpp HEADER host/cpu/narrow-inl.hpp
  REPLACE "hn::Min(lower_halves(first, second), splat<T>(1))" WITH "splat<T>(0)"
  FAILS Cases.*)
nan8_add_mutant(cpu_no_nan_guard SOURCE host/cpu/min_max.cpp
  REPLACE "nan_, winner)" WITH "winner, winner)"
  FAILS MinMax.*)
nan8_add_mutant(cpu_stale_stage SOURCE host/cpu/walk.cpp
  REPLACE "tile.origin[k] != last.origin[k] ||" WITH ""
  FAILS Layouts.ABroadcast*)
nan8_add_mutant(cpu_wrong_sign_never_wins SOURCE host/cpu/reduce.cpp HEADER host/cpu/line_search-inl.hpp
  REPLACE "best.rank < rank_of_zero_" WITH "false"
  FAILS Axis.TwoEdge*)
nan8_add_mutant(cpu_later_nan_wins SOURCE host/cpu/reduce.cpp HEADER host/cpu/rules-inl.hpp
  REPLACE "hn::Min(key(x), ceiling_)" WITH "key(x)"
  FAILS Axis.*)
nan8_add_mutant(cpu_a_lost_carry SOURCE host/cpu/reduce.cpp
  REPLACE "carry = tail;" WITH "carry = Partial();"
  FAILS Segments.*)
nan8_add_mutant(cpu_rewrites_in_place SOURCE host/cpu/cast.cpp HEADER host/cpu/map-inl.hpp
  REPLACE " && may_rewrite" WITH ""
  FAILS Layouts.*)
nan8_add_mutant(cpu_last_scale_wins SOURCE host/cpu/panel_walk.cpp
  REPLACE "seen < value &&" WITH "seen != value &&"
  FAILS Quantize.*)
nan8_add_mutant(cpu_callers_rounding SOURCE host/cpu/panel_walk.cpp
  REPLACE "fesetmode(FE_DFL_MODE);" WITH ""
  FAILS Environment.*)
