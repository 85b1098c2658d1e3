file(GLOB_RECURSE front_door CONFIGURE_DEPENDS api/*.cpp plan/*.cpp)
add_library(nan8_front_door OBJECT ${front_door})
nan8_set_options(nan8_front_door)
if(NAN8_GPU OR NAN8_SIMULATOR)
  target_compile_definitions(nan8_front_door PRIVATE NAN8_HAS_GPU)
  if(NAN8_BUILD_PYTHON)  # whose CPU module mustn't load the GPU's runtime
    add_library(nan8_front_door_to_cpu OBJECT ${front_door})
    nan8_set_options(nan8_front_door_to_cpu)
  endif()
endif()

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(nan8_cpu OBJECT ${cpu_sources})
nan8_set_options(nan8_cpu)
target_link_libraries(nan8_cpu PRIVATE nan8_highway OpenMP::OpenMP_CXX)

# One Highway target for each nan8_isa, even where the compiler's baseline is higher.
set(targets "HWY_AVX2|HWY_NEON|HWY_EMU128")
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22
   AND NOT hwy_VERSION VERSION_GREATER 1.3.0)
  message(STATUS "nan8: no AVX-512, which Highway up to 1.3.0 can't compile with Clang 22 or newer")
elseif(NAN8_AVX512)
  string(APPEND targets "|HWY_AVX3|HWY_AVX3_DL")
endif()

add_library(nan8_highway INTERFACE)
target_link_libraries(nan8_highway INTERFACE hwy::hwy)
target_compile_definitions(nan8_highway INTERFACE
  "HWY_DISABLED_TARGETS=~(${targets})" HWY_COMPILE_ALL_ATTAINABLE HWY_WANT_AVX3_DL
  # Highway blocks its portable vectors on older GCCs for an aliasing bug that -fno-strict-aliasing avoids.
  HWY_BROKEN_EMU128=0)
