# Each mutant is the suite with one piece of a header replaced. Its test passes if the suite fails.
function(nan8_add_mutant name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "CHIP;SOURCE;HEADER;REPLACE;WITH;FAILS" "")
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
  nan8_add_simulated_sources(mutant_${name} ${_CHIP} ${nan8_SOURCE_DIR}/${_SOURCE})
  target_compile_options(mutant_${name} PRIVATE -w)
  target_link_libraries(mutant_${name} PRIVATE nan8_suite nan8_${_CHIP})
  add_test(NAME mutant.${name} COMMAND mutant_${name} --gtest_filter=${_FAILS}/gpu)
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
