cmake_minimum_required(VERSION 3.25)
project(nan8 VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "fp8 casts and NaN-aware reductions for AMD GPUs and CPUs")

set(NAN8_GPU OFF CACHE STRING "The GPU back end: OFF, HIP, or CUDA (for verification)")
set_property(CACHE NAN8_GPU PROPERTY STRINGS OFF HIP CUDA)
option(BUILD_SHARED_LIBS "Build a shared library" ON)
option(NAN8_BUILD_TESTS "Build the tests" OFF)
option(NAN8_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(NAN8_BUILD_EXAMPLES "Build the examples" OFF)
option(NAN8_SIMULATOR "Test the kernels in the simulator; needs rocPRIM's headers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/gpu.cmake)

add_subdirectory(host)
add_subdirectory(hip)

if(NOT NAN8_SIMULATOR)  # which makes a library for each chip
  add_library(nan8)
  add_library(nan8::nan8 ALIAS nan8)
  nan8_assemble(nan8)
  set_target_properties(nan8 PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
if(NAN8_GPU)
  nan8_add_gpu_sources(nan8 ${NAN8_KERNEL_SOURCES})
  nan8_name_architectures(nan8 CMAKE_${NAN8_GPU}_ARCHITECTURES "${NAN8_ARCHITECTURES}")
endif()

enable_testing()
if(NAN8_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(NAN8_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(NAN8_BUILD_TESTS)
  add_subdirectory(tests)
endif()
