# The library compiles these for a GPU, and the simulator for the host.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.hip)
set(NAN8_KERNEL_SOURCES ${sources} PARENT_SCOPE)
