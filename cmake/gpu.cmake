# Enables the GPU language. nan8_runtime is what host code needs in order to call the GPU's runtime.
add_library(nan8_runtime INTERFACE)

if(NAN8_GPU STREQUAL "HIP")
  set(CMAKE_HIP_ARCHITECTURES gfx90a gfx942 gfx950 gfx1100 gfx1201
      CACHE STRING "The AMD GPUs to build for")
  enable_language(HIP)
  list(APPEND CMAKE_PREFIX_PATH ${CMAKE_HIP_COMPILER_ROCM_ROOT})
  find_package(hip REQUIRED CONFIG)
  if(hip_VERSION VERSION_LESS 6.4)
    message(FATAL_ERROR "nan8 needs ROCm 6.4 or newer, and found ${hip_VERSION}")
  endif()
  target_link_libraries(nan8_runtime INTERFACE hip::host)
  set(NAN8_ARCHITECTURES ${CMAKE_HIP_ARCHITECTURES})
elseif(NAN8_GPU STREQUAL "CUDA")
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The NVIDIA GPUs to build for")
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(nan8_runtime INTERFACE CUDA::cudart)
  target_compile_definitions(nan8_runtime INTERFACE NAN8_CUDA)
  set(NAN8_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
elseif(NAN8_GPU)
  message(FATAL_ERROR "NAN8_GPU is ${NAN8_GPU}, but should be OFF, HIP or CUDA")
endif()

if(NAN8_GPU STREQUAL "HIP" OR NAN8_SIMULATOR)
  find_path(NAN8_ROCPRIM_INCLUDE_DIR rocprim/rocprim_version.hpp REQUIRED
            HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
  target_include_directories(nan8_runtime SYSTEM INTERFACE ${NAN8_ROCPRIM_INCLUDE_DIR})
endif()

function(nan8_add_gpu_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ${NAN8_GPU})
  target_link_libraries(${target} PRIVATE nan8_runtime)
  # Beyond 300 uses of a kernel's argument, LLVM would copy it to scratch memory.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-mllvm -instcombine-max-copied-from-constant-users=10000>")
  # Quantization needs IEEE arithmetic, whatever a parent project has asked for.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:HIP>:-fno-gpu-flush-denormals-to-zero -fhip-fp32-correctly-rounded-divide-sqrt>)
  # The GPU compiler's driver would link its own OpenMP runtime.
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
