# A relocatable package: find_package(nan8), pkg-config, and CPack's .deb and tarball.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nan8)

install(TARGETS nan8 EXPORT nan8 INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/nan8 TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/nan8)

install(EXPORT nan8 NAMESPACE nan8:: FILE nan8-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/nan8-config.cmake.in nan8-config.cmake @ONLY)
write_basic_package_version_file(nan8-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${nan8_BINARY_DIR}/nan8-config.cmake ${nan8_BINARY_DIR}/nan8-config-version.cmake
        DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
set(private_libraries ${OpenMP_CXX_FLAGS} -lhwy -lstdc++ -lm)
if(NAN8_GPU STREQUAL "HIP")
  list(APPEND private_libraries -lamdhip64)
endif()
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/nan8.pc.in nan8.pc @ONLY)
install(FILES ${nan8_BINARY_DIR}/nan8.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The nan8 project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
