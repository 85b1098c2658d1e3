# What `python -m nan8` says about the build, in a file beside the modules.
set(facts "Compiler: ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\n")
if(NAN8_GPU)
  list(JOIN NAN8_ARCHITECTURES ", " chips)
  string(APPEND facts "Built for: ${chips}\n"
         "GPU compiler: ${CMAKE_${NAN8_GPU}_COMPILER_ID} ${CMAKE_${NAN8_GPU}_COMPILER_VERSION}\n")
endif()
if(NAN8_GPU STREQUAL "HIP")
  string(APPEND facts "HIP: ${hip_VERSION} in ${rocm_root}\n")
endif()

set(file ${nan8_BINARY_DIR}/python/nan8/build_facts.txt)
file(GENERATE OUTPUT ${file} CONTENT "${facts}")
if(SKBUILD)
  install(FILES ${file} DESTINATION nan8)
endif()
