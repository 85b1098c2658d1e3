# What all of the project's own targets share.
function(nan8_set_options target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  foreach(language CXX HIP)
    set_target_properties(${target} PROPERTIES
      ${language}_STANDARD 20 ${language}_VISIBILITY_PRESET hidden)
  endforeach()
  target_include_directories(${target} PRIVATE ${nan8_SOURCE_DIR} ${nan8_SOURCE_DIR}/include)
  # Elements are read as integers, whatever type the caller wrote them as.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall -Wextra -fno-strict-aliasing -fno-fast-math>
    $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20 --expt-relaxed-constexpr>)  # CMake 3.25.1 lacks CUDA_STANDARD 20
endfunction()

function(nan8_add_executable target)
  add_executable(${target} ${ARGN})
  nan8_set_options(${target})
endfunction()

# Makes a library of the front door and the CPU path. Its GPU kernels, if any, are added to it.
function(nan8_assemble target front_door)
  nan8_set_options(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${nan8_SOURCE_DIR}/include>)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${front_door}> $<TARGET_OBJECTS:nan8_cpu>)
  target_link_libraries(${target} PRIVATE
    $<BUILD_INTERFACE:hwy::hwy> $<INSTALL_INTERFACE:hwy::hwy> OpenMP::OpenMP_CXX)
endfunction()

# Tells the kernels' device check what they were built for.
function(nan8_name_architectures target option architectures)
  list(JOIN architectures ", " names)
  target_compile_definitions(${target} PRIVATE
    "NAN8_ARCHITECTURES=\"${names}\"" "NAN8_ARCHITECTURES_OPTION=\"${option}\"")
endfunction()
