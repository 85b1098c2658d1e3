cmake_minimum_required(VERSION 3.25)
project(consumers LANGUAGES C CXX)
find_package(nan8 0.1 REQUIRED)

add_executable(from_c from_dlpack.c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(from_c PRIVATE -Wall -Wextra -Werror -pedantic-errors)
target_link_libraries(from_c PRIVATE nan8::nan8)

add_executable(from_cpp quick_start.cpp)
target_compile_features(from_cpp PRIVATE cxx_std_20)
target_link_libraries(from_cpp PRIVATE nan8::nan8)
