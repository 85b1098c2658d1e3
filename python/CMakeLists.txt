# Two modules from one source. Only _gpu links the GPU's runtime, and the package imports it when it
# first meets a GPU array, so it always shares the runtime that the array's library loaded.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(NAN8_SIMULATOR)
  list(GET NAN8_SIMULATED_TARGETS 0 chip)
  set(backend simulator)
  set(gpu_library nan8_${chip})
elseif(NAN8_GPU STREQUAL "HIP")
  set(backend hip)
  set(gpu_library nan8)
  set(runtime libamdhip64.so.${hip_VERSION_MAJOR})
elseif(NAN8_GPU STREQUAL "CUDA")
  set(backend cuda)
  set(gpu_library nan8)
  set(runtime libcudart.so.${CUDAToolkit_VERSION_MAJOR})
endif()

function(nan8_add_module name)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN nan8${name}
    src/arguments.cpp src/call.cpp src/dlpack.cpp src/module.cpp src/numpy_arrays.cpp
    src/operand.cpp src/operations.cpp src/placement.cpp ${ARGN})
  nan8_set_options(${name})
  target_link_libraries(${name} PRIVATE Python::NumPy)
  # The module calls its own copy of nan8, even if the process has loaded another.
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  target_compile_definitions(${name} PRIVATE NAN8_VERSION="${PROJECT_VERSION}"
    NAN8_GPU_BACKEND="${backend}" NAN8_GPU_RUNTIME="${runtime}")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY nan8)
  if(SKBUILD)
    install(TARGETS ${name} DESTINATION nan8)
  endif()
endfunction()

nan8_add_module(_cpu)
if(backend)
  nan8_assemble(_cpu nan8_front_door_to_cpu)
  nan8_add_module(_gpu src/gpu.cpp)
  target_compile_definitions(_gpu PRIVATE NAN8_HAS_GPU)
  target_link_libraries(_gpu PRIVATE ${gpu_library} nan8_runtime)
else()
  nan8_assemble(_cpu nan8_front_door)
endif()

# With the sources beside the modules, this folder of the build can be put on PYTHONPATH.
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS nan8/*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

if(NAN8_BUILD_TESTS)
  set(pytest ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  add_test(NAME python COMMAND ${pytest} -m "not slow")
  set_tests_properties(python PROPERTIES ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
  if(NAN8_SIMULATOR OR NAN8_REQUIRE_GPU)
    set_tests_properties(python PROPERTIES ENVIRONMENT NAN8_REQUIRE_GPU=1)
  elseif(NOT NAN8_GPU)
    add_test(NAME python.slow COMMAND ${pytest} -m slow)
    set_tests_properties(python.slow PROPERTIES LABELS slow PROCESSORS 2 ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
  endif()
endif()
