# Finds one ROCm root, which gives the compiler, the headers, the runtime and the version.

# pip hides the target's packages from a build with a PYTHONPATH of its own, which -E ignores.
function(nan8_find_python_package result name)
  set(folder "")
  if(Python_EXECUTABLE)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -E -c
              "from importlib.util import find_spec; print(find_spec('${name}').origin)"
      OUTPUT_VARIABLE origin ERROR_QUIET)
    cmake_path(GET origin PARENT_PATH folder)
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# The version of HIP that the target's PyTorch was built with, if it is one for ROCm.
function(nan8_find_pytorch_hip result)
  nan8_find_python_package(torch torch)
  if(EXISTS "${torch}/version.py")
    file(STRINGS ${torch}/version.py line REGEX "^hip[ :]")
  endif()
  string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${line}")
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

# Gives nothing where `rocm[devel]` is missing. The first call after installing that unpacks it.
function(nan8_ask_rocm_sdk result)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE ${ARGN} path --root
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(REGEX MATCH "/[^\n]*$" root "${answer}")
  set(${result} "${root}" PARENT_SCOPE)
endfunction()

function(nan8_first_rocm_among result)
  set(${result} "" PARENT_SCOPE)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${folder}/include/hip/hip_version.h)
      get_filename_component(folder ${folder} ABSOLUTE)
      set(${result} ${folder} PARENT_SCOPE)
      break()
    endif()
  endforeach()
endfunction()

# Sets `root`, and `demand` if the user or their Python asked for that one. There is no falling back
# from such a root: another ROCm's code might not load beside it.
function(nan8_choose_rocm_root)
  set(root "")
  set(demand "")
  if(CMAKE_HIP_COMPILER_ROCM_ROOT)  # from a parent project, or an earlier run
    set(root ${CMAKE_HIP_COMPILER_ROCM_ROOT})
    return(PROPAGATE root demand)
  endif()
  if(NOT DEFINED ROCM_PATH)
    set(ROCM_PATH "$ENV{ROCM_PATH}")
  endif()
  if(ROCM_PATH)
    get_filename_component(root ${ROCM_PATH} ABSOLUTE)
    set(demand "ROCM_PATH is set")
    return(PROPAGATE root demand)
  endif()
  nan8_find_python_package(sdk rocm_sdk)
  if(sdk)
    nan8_ask_rocm_sdk(root ${Python_EXECUTABLE} -m rocm_sdk)
    set(demand "${Python_EXECUTABLE} has ROCm from pip")
    return(PROPAGATE root demand)
  endif()

  # Some installers build with a Python of their own, but leave the user's environment on PATH.
  nan8_ask_rocm_sdk(active_sdk rocm-sdk)
  set(candidates ${active_sdk} /opt/rocm /usr)
  # A compiler that the user named goes first, and a ROCm that only PATH leads to before Debian's.
  foreach(compiler IN ITEMS ${CMAKE_HIP_COMPILER} $ENV{HIPCXX})
    cmake_path(GET compiler PARENT_PATH bin)
    list(PREPEND candidates ${bin}/.. ${bin}/../.. ${bin}/../../..)
  endforeach()
  find_program(hipconfig_on_path hipconfig NO_CACHE)
  if(hipconfig_on_path)
    cmake_path(GET hipconfig_on_path PARENT_PATH bin)
    list(INSERT candidates -1 ${bin}/..)
  endif()
  nan8_first_rocm_among(root ${candidates})
  return(PROPAGATE root demand)
endfunction()

function(nan8_find_rocm_compiler result root)
  # AMD keeps LLVM inside the root. A distribution keeps it apart, and its hipconfig knows where.
  execute_process(COMMAND ${root}/bin/hipconfig --hipclangpath OUTPUT_VARIABLE apart ERROR_QUIET)
  find_program(rocm_clang clang++ PATHS ${root}/lib/llvm/bin ${root}/llvm/bin ${apart} NO_DEFAULT_PATH NO_CACHE)
  set(${result} ${rocm_clang} PARENT_SCOPE)
endfunction()

# Puts what ties Clang to the root before the user's flags, which CMake's own checks also compile with.
function(nan8_tie_compiler_to root)
  set(CMAKE_HIP_FLAGS "$ENV{HIPFLAGS} ${CMAKE_HIP_FLAGS_INIT}" CACHE STRING "Flags for the HIP compiler")
  set(flags "--rocm-path=\"${root}\"")
  if(EXISTS ${root}/lib/llvm/amdgcn/bitcode)  # pip's ROCm; once it is told a root, Clang doesn't look here
    string(APPEND flags " --rocm-device-lib-path=\"${root}/lib/llvm/amdgcn/bitcode\"")
  endif()
  set(CMAKE_HIP_FLAGS "${flags} ${CMAKE_HIP_FLAGS}" PARENT_SCOPE)
endfunction()

# Sets rocm_root, rocm_version (which is HIP's) and rocm_compiler, or else says why not in
# rocm_fault. rocm_demand is a sign that the user expects ROCm.
function(nan8_find_rocm)
  nan8_choose_rocm_root()
  nan8_find_pytorch_hip(pytorch_hip)
  set(rocm_root "${root}")
  set(rocm_demand "${demand}")
  if(pytorch_hip AND NOT demand)
    set(rocm_demand "${Python_EXECUTABLE} has a PyTorch for ROCm")
  endif()

  set(rocm_version "")
  if(root AND EXISTS ${root}/include/hip/hip_version.h)
    file(STRINGS ${root}/include/hip/hip_version.h lines REGEX "#define HIP_VERSION_(MAJOR|MINOR) ")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(JOIN numbers . rocm_version)
    nan8_find_rocm_compiler(rocm_compiler ${root})
    find_path(rocprim rocprim/rocprim_version.hpp HINTS ${root}/include ${NAN8_ROCPRIM_INCLUDE_DIR} NO_CACHE)
  endif()
  string(REGEX MATCH "^[0-9]+" pytorch_major "${pytorch_hip}")
  nan8_find_python_package(sdk rocm_sdk)

  set(rocm_fault "")
  if(NOT root AND sdk)
    set(rocm_fault "pip's ROCm lacks its devel package")
  elseif(NOT root)
    set(rocm_fault "there is no ROCm with headers in /opt/rocm or /usr")
  elseif(NOT rocm_version)
    set(rocm_fault "${root} has no include/hip/hip_version.h")
  elseif(rocm_version VERSION_LESS 6.4)
    set(rocm_fault "${root} has ROCm ${rocm_version}, which is older than 6.4")
  elseif(NOT rocm_compiler AND NOT CMAKE_HIP_COMPILER AND NOT DEFINED ENV{HIPCXX})
    set(rocm_fault "${root} has no Clang")
  elseif(NOT rocprim)
    set(rocm_fault "${root} has no rocPRIM")
  elseif(pytorch_hip AND NOT sdk AND NOT rocm_version MATCHES "^${pytorch_major}\\.")
    # Such a PyTorch carries its own runtime, and a process can hold only one.
    set(rocm_fault "${root} has ROCm ${rocm_version}, and PyTorch needs a ${pytorch_major}.x")
  endif()
  return(PROPAGATE rocm_root rocm_version rocm_compiler rocm_fault rocm_demand)
endfunction()

function(nan8_refuse_without_rocm demand fault)
  message(FATAL_ERROR "nan8 can't build its GPU back end.\n"
    " ${demand}, but ${fault}.\n"
    "It needs ROCm 6.4 or newer, with its compiler and rocPRIM:\n"
    " beside pip's ROCm     pip install \"rocm[devel]==$(rocm-sdk version)\", from the index that PyTorch came from\n"
    " from AMD's packages   apt install rocm-hip-runtime-dev rocprim-dev\n"
    " from Debian's         apt install hipcc libamdhip64-dev librocprim-dev\n"
    " anywhere else         set ROCM_PATH to it\n"
    "To build for the CPU alone, set NAN8_GPU=OFF.")
endfunction()
