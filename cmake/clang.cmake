# A toolchain for the simulator: rocPRIM's headers compile only with Clang.
find_program(CMAKE_CXX_COMPILER NAMES amdclang++ clang++-22 clang++ REQUIRED)
