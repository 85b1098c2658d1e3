# Each dependency is the system's package, or is fetched where there is none.
include(FetchContent)

FetchContent_Declare(highway
  URL https://github.com/google/highway/archive/refs/tags/1.3.0.tar.gz
  SYSTEM FIND_PACKAGE_ARGS 1.0.3 NAMES hwy)
FetchContent_Declare(googletest
  URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
  SYSTEM FIND_PACKAGE_ARGS NAMES GTest)
FetchContent_Declare(benchmark
  URL https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
  SYSTEM FIND_PACKAGE_ARGS)

# A fetched dependency is built as a bare static library.
function(nan8_require name)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  foreach(extra BUILD_SHARED_LIBS BUILD_TESTING INSTALL_GTEST
          HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_INSTALL HWY_ENABLE_TESTS
          BENCHMARK_ENABLE_INSTALL BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_WERROR)
    set(${extra} OFF)
  endforeach()
  FetchContent_MakeAvailable(${name})
endfunction()

nan8_require(highway)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
