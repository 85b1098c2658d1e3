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

# What each operation takes, gives and calls. It is the same for every framework and device.
add_library(nan8_operations OBJECT src/operations/elementwise.cpp src/operations/operation.cpp
  src/operations/quantize.cpp src/operations/reduce.cpp)
nan8_set_options(nan8_operations)
set(package ${CMAKE_CURRENT_BINARY_DIR}/nan8)

# Makes `target`, a framework's adapter, a library of the package that runs the operations on the
# CPU or the GPU. It calls its own copy of nan8, even if the process has loaded another.
function(nan8_link_operations target device)
  set(operations ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src/operations)
  nan8_set_options(${target})
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:nan8_operations> ${operations}/call.cpp)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  if(device STREQUAL "GPU")
    target_sources(${target} PRIVATE ${operations}/gpu.cpp)
    target_compile_definitions(${target} PRIVATE NAN8_HAS_GPU)
    target_link_libraries(${target} PRIVATE ${gpu_library} nan8_runtime)
  elseif(backend)
    nan8_assemble(${target} nan8_front_door_to_cpu)
  else()
    nan8_assemble(${target} nan8_front_door)
  endif()
  if(SKBUILD)
    install(TARGETS ${target} DESTINATION nan8)
  endif()
endfunction()

function(nan8_add_module name device)
  file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN nan8${name} ${sources})
  nan8_link_operations(${name} ${device})
  target_link_libraries(${name} PRIVATE Python::NumPy)
  set_property(SOURCE src/module.cpp PROPERTY COMPILE_DEFINITIONS NAN8_VERSION="${PROJECT_VERSION}"
    NAN8_GPU_BACKEND="${backend}" NAN8_GPU_RUNTIME="${runtime}")
endfunction()

nan8_add_module(_cpu CPU)
if(backend)
  nan8_add_module(_gpu GPU)
endif()

# Every other folder of src with a CMakeLists.txt is a framework's adapter.
file(GLOB adapters CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(adapter IN LISTS adapters)
  cmake_path(GET adapter PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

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
