# The library compiles these for a GPU, and the simulator for the host.
set(sources cast.hip classify.hip dequantize.hip device_check.hip min_max.hip quantize.hip
    reduce.hip scan.hip to_fnuz.hip)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(NAN8_KERNEL_SOURCES ${sources} PARENT_SCOPE)
