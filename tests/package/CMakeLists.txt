# The check builds these its own way. The linters read their flags from here.
add_library(nan8_consumers OBJECT EXCLUDE_FROM_ALL
  installed/from_dlpack.c ${nan8_SOURCE_DIR}/examples/quick_start.c)
nan8_set_options(nan8_consumers)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check)
if(NAN8_GPU STREQUAL "HIP")
  nan8_add_gpu_sources(nan8_consumers from_hip.hip)
  list(GET CMAKE_HIP_ARCHITECTURES -1 chip)
  add_test(NAME package.hipcc COMMAND ${check} hipcc ${nan8_BINARY_DIR} ${chip})
endif()
add_test(NAME package.installed COMMAND ${check} installed ${nan8_BINARY_DIR})
if(NOT NAN8_GPU)
  add_test(NAME package.cpack COMMAND ${check} cpack ${nan8_BINARY_DIR})
  foreach(way static embedded)  # each builds the library again
    add_test(NAME package.${way} COMMAND ${check} ${way})
    set_tests_properties(package.${way} PROPERTIES LABELS slow PROCESSORS 2)
  endforeach()
endif()
