# Finds ROCm as nan8 does, compiles one kernel instead of the library, and notes what it chose.
cmake_minimum_required(VERSION 3.25)
project(one_kernel LANGUAGES CXX)
set(NAN8_GPU AUTO CACHE STRING "")
include($ENV{NAN8}/cmake/gpu.cmake)

if(NAN8_GPU)
  add_library(kernel SHARED)
  nan8_add_gpu_sources(kernel kernel.hip)
  get_target_property(runtime hip::amdhip64 LOCATION)
endif()
file(WRITE $ENV{CHOICES}
     "${NAN8_GPU}\n${NAN8_ARCHITECTURES}\n${CMAKE_HIP_COMPILER}\n${NAN8_ROCPRIM_INCLUDE_DIR}\n${runtime}\n")
