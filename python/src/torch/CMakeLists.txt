# PyTorch's kernels, built without PyTorch. Linking to an empty library of the same name as one of
# PyTorch's makes the loader look for the C functions in the real one.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")

function(nan8_add_torch_library target device)
  add_library(${target} MODULE arguments.cpp kernels.cpp tensors.cpp)
  nan8_link_operations(${target} ${device})
  foreach(needed IN LISTS ARGN)
    if(NOT TARGET nan8_empty_${needed})
      add_library(nan8_empty_${needed} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
      set_target_properties(nan8_empty_${needed} PROPERTIES OUTPUT_NAME ${needed})
    endif()
    add_dependencies(${target} nan8_empty_${needed})
    # As an option it stays out of the run path, where the empty library could be found.
    target_link_options(${target} PRIVATE
      LINKER:--push-state,--no-as-needed,$<TARGET_FILE:nan8_empty_${needed}>,--pop-state)
  endforeach()
endfunction()

nan8_add_torch_library(nan8_torch CPU torch_cpu)
target_sources(nan8_torch PRIVATE add_to_rows.cpp)
if(backend MATCHES "^(hip|cuda)$")
  nan8_add_torch_library(nan8_torch_gpu GPU torch_cpu torch_${backend})
endif()
