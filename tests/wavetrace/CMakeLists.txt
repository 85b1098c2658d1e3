set(NAN8_MODEL_TENSORS "" CACHE FILEPATH "What tests/real_model/export.py saved, for the real_model tests")

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import ml_dtypes, numpy, pytest"
  RESULT_VARIABLE lacks_packages ERROR_QUIET)
if(lacks_packages)
  message(STATUS "nan8: the machine code won't be tested, since ${Python_EXECUTABLE} lacks NumPy, ml_dtypes or pytest")
endif()

add_library(faulty_library SHARED)
nan8_set_options(faulty_library)
nan8_add_gpu_sources(faulty_library selftest/faulty_library.hip)

function(nan8_add_machine_code_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LABELS;ENVIRONMENT;PYTHON")
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${test_PYTHON})
  list(APPEND test_LABELS machine_code)
  list(APPEND test_ENVIRONMENT PYTHONPATH=${nan8_SOURCE_DIR}/tests ROCM_PATH=${CMAKE_HIP_COMPILER_ROCM_ROOT})
  set_tests_properties(${name} PROPERTIES
    LABELS "${test_LABELS}" ENVIRONMENT "${test_ENVIRONMENT}" DISABLED ${lacks_packages})
endfunction()

set(library $<TARGET_FILE:nan8>)
nan8_add_machine_code_test(kernel_checks PYTHON -m wavetrace.kernel_checks ${library})
foreach(chip gfx942 gfx950)
  if(NOT CMAKE_HIP_ARCHITECTURES MATCHES ${chip})
    continue()
  endif()
  foreach(family elementwise quantize reduce topk)
    set(command -m wavetrace ${library} --chip ${chip} --table ${family})
    nan8_add_machine_code_test(${chip}.${family} PYTHON ${command})
    nan8_add_machine_code_test(${chip}.${family}.slow LABELS slow PYTHON ${command} --tier slow)
  endforeach()
  nan8_add_machine_code_test(${chip}.interpreter PYTHON -m wavetrace.selftest ${chip})
  nan8_add_machine_code_test(${chip}.failures
    ENVIRONMENT CHIP=${chip} FAULTY_LIBRARY=$<TARGET_FILE:faulty_library>
    PYTHON -m pytest --quiet -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/selftest/test_failures.py)
  if(NAN8_MODEL_TENSORS)
    nan8_add_machine_code_test(${chip}.real_model LABELS slow
      PYTHON ${nan8_SOURCE_DIR}/tests/real_model/check.py ${library} ${NAN8_MODEL_TENSORS} --chip ${chip})
  endif()
endforeach()
