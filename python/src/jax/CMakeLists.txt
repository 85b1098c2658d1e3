# The handlers declare what they use of XLA's ABI, so they need no jaxlib to build, and are simply
# part of both modules.
foreach(module _cpu _gpu)
  if(TARGET ${module})
    target_sources(${module} PRIVATE describe.cpp handler.cpp words.cpp)
  endif()
endforeach()
