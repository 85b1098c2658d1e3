nan8_require(benchmark)

add_library(nan8_workloads OBJECT problems.cpp workloads.cpp)
nan8_set_options(nan8_workloads)
target_link_libraries(nan8_workloads PUBLIC nan8 benchmark::benchmark)

nan8_add_executable(cpu_benchmarks cpu.cpp memory_limit.cpp)
target_link_libraries(cpu_benchmarks PRIVATE nan8_workloads nan8_highway OpenMP::OpenMP_CXX)

add_library(harness MODULE harness.cpp memory_limit.cpp)
nan8_set_options(harness)
target_link_libraries(harness PRIVATE benchmark::benchmark nan8_highway OpenMP::OpenMP_CXX)

if(NAN8_BUILD_TESTS AND NAN8_BUILD_PYTHON AND NAN8_SHARED AND NOT NAN8_GPU)
  add_test(NAME comparison COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/peers)
  set_tests_properties(comparison PROPERTIES ENVIRONMENT "NAN8_BUILD=${nan8_BINARY_DIR};PYTHONPATH=${nan8_BINARY_DIR}/python"
                       SKIP_RETURN_CODE 5)  # pytest's, where there is no PyTorch
endif()

if(NAN8_GPU)
  nan8_add_executable(gpu_benchmarks)
  nan8_add_gpu_sources(gpu_benchmarks gpu.hip)
  target_link_libraries(gpu_benchmarks PRIVATE nan8_workloads)
endif()

if(NAN8_GPU STREQUAL "HIP")
  add_library(rocprim_argmax MODULE EXCLUDE_FROM_ALL)
  nan8_set_options(rocprim_argmax)
  nan8_add_gpu_sources(rocprim_argmax counts/rocprim_argmax.hip)
endif()
