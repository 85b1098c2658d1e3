set(NAN8_SIMULATED_TARGETS gfx942 gfx950 gfx1201 gfx90a CACHE STRING "The GPUs to simulate")
option(NAN8_MUTANTS "Check that the simulated tests fail when a kernel is broken on purpose" OFF)

find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The stand-in headers take the place of ROCm's hip/ folder.
target_include_directories(nan8_runtime BEFORE INTERFACE include)
target_compile_definitions(nan8_runtime INTERFACE NAN8_SIMULATOR)

add_library(nan8_simulator OBJECT runtime.cpp scheduler.cpp)
nan8_set_options(nan8_simulator)
target_link_libraries(nan8_simulator PRIVATE nan8_runtime Boost::context)

# Compiles device code for the host, as the chip would see it.
function(nan8_add_simulated_sources target chip)
  string(REGEX REPLACE "^gfx(.+)..$" "\\1" generation ${chip})
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  target_compile_definitions(${target} PRIVATE
    __HIP_DEVICE_COMPILE__ __AMDGCN__ __${chip}__ __GFX${generation}__)
  target_compile_options(${target} PRIVATE -Wno-pass-failed)  # unrolling is for the GPU
  target_link_libraries(${target} PRIVATE nan8_runtime)
  nan8_name_architectures(${target} NAN8_SIMULATED_TARGETS ${chip})
endfunction()

foreach(chip IN LISTS NAN8_SIMULATED_TARGETS)
  add_library(nan8_${chip} STATIC)
  nan8_assemble(nan8_${chip} nan8_front_door)
  nan8_add_simulated_sources(nan8_${chip} ${chip} target.cpp ${NAN8_KERNEL_SOURCES})
  target_link_libraries(nan8_${chip} PRIVATE nan8_simulator)

  nan8_add_executable(nan8_tests_${chip})
  nan8_add_simulated_sources(nan8_tests_${chip} ${chip} ${NAN8_DEVICE_TEST_SOURCES})
  target_link_libraries(nan8_tests_${chip} PRIVATE nan8_suite nan8_${chip})
  nan8_add_backend_test(${chip} nan8_tests_${chip} gpu simulator)
  set(last_chip ${chip})
endforeach()

target_sources(nan8_tests_${last_chip} PRIVATE simulator_test.cpp)
nan8_add_backend_test(graph nan8_tests_${last_chip} graph simulator)
foreach(backend portable avx2 threads)  # for the sanitizers
  nan8_add_backend_test(${backend} nan8_tests_${last_chip} ${backend} cpu)
endforeach()
add_test(NAME simulator COMMAND nan8_tests_${last_chip} --gtest_filter=Simulator.*)
add_test(NAME unknown_chip COMMAND nan8_tests_${last_chip} --gtest_filter=UnknownChip.*)
set_tests_properties(unknown_chip PROPERTIES ENVIRONMENT NAN8_SIMULATOR_REPORTS=gfx1151)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  nan8_add_executable(fuzzer ../fuzz/fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzzer PRIVATE nan8_support nan8_${last_chip})
endif()

if(NAN8_MUTANTS)
  include(mutants.cmake)
endif()
