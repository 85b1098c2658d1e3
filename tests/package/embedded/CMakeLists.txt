# A parent with careless flags. It embeds nan8 from the folder NAN8, in the way that HOW names.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()
add_compile_options(-ffast-math)

if(HOW STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(nan8 SOURCE_DIR ${NAN8})
  FetchContent_MakeAvailable(nan8)
else()
  add_subdirectory(${NAN8} nan8)
endif()

foreach(setting BUILD_SHARED_LIBS CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CPACK_GENERATOR)
  if(${setting})
    message(FATAL_ERROR "nan8 set ${setting} in its parent")
  endif()
endforeach()

add_executable(from_cpp quick_start.cpp)
target_compile_features(from_cpp PRIVATE cxx_std_20)
target_link_libraries(from_cpp PRIVATE nan8::nan8)
