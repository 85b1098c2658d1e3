set(NAN8_TEST_LAUNCHER "" CACHE STRING "A command, such as an emulator, that runs the GPU tests at small sizes")
option(NAN8_REQUIRE_GPU "Fail the GPU tests, rather than skip them, where there is no GPU" OFF)

nan8_require(googletest)
set(skip_status 77)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/(main|gpu_backend)\\.cpp$")

# A test file that says NAN8_SUITE runs on every back end, simulated ones too. The others run once.
file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER test_sources EXCLUDE REGEX "/streams_test\\.cpp$")
foreach(source IN LISTS test_sources)
  file(STRINGS ${source} suites REGEX NAN8_SUITE)
  if(suites)
    list(APPEND suite_sources ${source})
  else()
    list(APPEND api_sources ${source})
  endif()
endforeach()

add_library(nan8_support STATIC fuzz/arbitrary_call.cpp fuzz/elementwise.cpp fuzz/quantize.cpp
  fuzz/reduce.cpp ${support_sources})
nan8_set_options(nan8_support)
target_link_libraries(nan8_support PUBLIC GTest::gtest GTest::gmock)

add_library(nan8_suite OBJECT support/main.cpp ${suite_sources})
nan8_set_options(nan8_suite)
target_link_libraries(nan8_suite PUBLIC nan8_support)
target_compile_definitions(nan8_suite PRIVATE NAN8_SKIP_STATUS=${skip_status})
if(NAN8_GPU OR NAN8_SIMULATOR)
  target_sources(nan8_support PRIVATE support/gpu_backend.cpp)
  target_sources(nan8_suite PRIVATE streams_test.cpp)
  target_compile_definitions(nan8_support PUBLIC NAN8_HAS_GPU)
  target_link_libraries(nan8_support PUBLIC nan8_runtime)
endif()

# Runs the suite on one back end of `program`.
function(nan8_add_backend_test name program backend label)
  set(command $<TARGET_FILE:${program}>)
  set(environment "")
  if(label STREQUAL "gpu" AND NAN8_TEST_LAUNCHER)
    list(PREPEND command ${NAN8_TEST_LAUNCHER})
    list(APPEND environment NAN8_EMULATED=1)
  endif()
  if(NAN8_REQUIRE_GPU OR label STREQUAL "simulator")
    list(APPEND environment NAN8_REQUIRE_GPU=1)
  endif()
  add_test(NAME ${name} COMMAND ${command} --gtest_filter=*/${backend}:-Slow*)
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} ENVIRONMENT "${environment}" SKIP_RETURN_CODE ${skip_status})
  if(NOT NAN8_SIMULATOR)
    add_test(NAME ${name}.slow COMMAND ${command} --gtest_filter=Slow*/${backend})
    set_tests_properties(${name}.slow PROPERTIES
      LABELS "${label};slow" ENVIRONMENT "${environment}" SKIP_RETURN_CODE ${skip_status})
  endif()
endfunction()

file(GLOB NAN8_DEVICE_TEST_SOURCES CONFIGURE_DEPENDS *_test.hip)
if(NAN8_SIMULATOR)
  add_subdirectory(simulator)
  return()
endif()

nan8_add_executable(nan8_tests ${api_sources})
set_source_files_properties(scalar_test.cpp PROPERTIES COMPILE_OPTIONS -ffast-math)
target_link_libraries(nan8_tests PRIVATE nan8_suite nan8)
add_test(NAME api COMMAND nan8_tests --gtest_filter=-*.*/*)
foreach(backend portable neon avx2 avx512 avx512_vbmi threads)
  nan8_add_backend_test(${backend} nan8_tests ${backend} cpu)
endforeach()
set_tests_properties(portable.slow PROPERTIES COST 1000)  # the longest starts first
foreach(backend gpu graph)
  nan8_add_backend_test(${backend} nan8_tests ${backend} gpu)
endforeach()
if(NAN8_GPU)
  nan8_add_gpu_sources(nan8_tests ${NAN8_DEVICE_TEST_SOURCES})
  nan8_add_executable(probe_instructions)
  nan8_add_gpu_sources(probe_instructions probe_instructions.hip)
endif()

if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  # OpenMP's runtime isn't instrumented. LLVM's Archer reports its synchronization instead.
  file(REAL_PATH ${CMAKE_CXX_COMPILER} compiler)
  cmake_path(GET compiler PARENT_PATH llvm)
  find_library(NAN8_ARCHER archer HINTS ${llvm}/../lib REQUIRED)
  set(threaded Environment.* Classify.Scan* Layouts.Sliced* Quantize.BlocksThat* Segments.Balanced* Segments.Graphs*
    Gather.AHubs* Layout32x8.* TopK.LongRows* Training.Amax*)
  list(JOIN threaded "/threads:" filter)
  add_test(NAME races COMMAND nan8_tests --gtest_filter=${filter}/threads)
  set_tests_properties(races PROPERTIES ENVIRONMENT
    "OMP_TOOL_LIBRARIES=${NAN8_ARCHER};TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1")
endif()

if(CMAKE_CROSSCOMPILING_EMULATOR)
  # The cases about vector code. Those about layouts and threads would take minutes in an emulator.
  set(vectorized Axis.Every* Axis.Short* Axis.Two* Cases.* Cast.* Classify.* Environment.*
    Layouts.Every* MinMax.* Quantize.Edge* Quantize.Every* Quantize.TheGranularities* Scales.*
    Segments.Balanced* Segments.Graphs* FakeQuantize.* Fp4.* StochasticCast.* StochasticQuantize.*
    Gather.Graphs* TopK.Every* TopK.Ties*)
  list(JOIN vectorized "/neon:" filter)
  add_test(NAME emulated_neon COMMAND nan8_tests --gtest_filter=${filter}/neon)
  set_tests_properties(emulated_neon PROPERTIES ENVIRONMENT NAN8_EMULATED=1)
endif()

enable_language(C)
add_executable(c_header_test c_header_test.c)
# The C++ driver brings a sanitizer's runtime along.
set_target_properties(c_header_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_compile_options(c_header_test PRIVATE -Wall -Wextra -pedantic-errors)
target_link_libraries(c_header_test PRIVATE nan8)
add_test(NAME c_header COMMAND c_header_test)

if(NAN8_GPU STREQUAL "HIP" AND NAN8_SHARED)
  add_subdirectory(wavetrace)
endif()

if(NAN8_INSTALL AND NAN8_SHARED)
  add_subdirectory(package)
endif()
