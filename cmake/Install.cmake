# The library's installation, its pkg-config file and CMake package, and the .deb. Every installed
# file finds the others by relative paths, so the prefix can be chosen late and moved afterwards.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rein)
set(generated ${PROJECT_BINARY_DIR}/package)

install(TARGETS rein rein_static EXPORT rein INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/rein TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

install(EXPORT rein NAMESPACE rein:: FILE reinTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${generated}/reinConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/reinConfig.cmake cmake/Embed.cmake cmake/WriteEmbedded.cmake cmake/Kernels.cmake
  ${generated}/reinConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
list(JOIN REIN_DEPENDENCY_FLAGS " " private_libraries)
configure_file(cmake/rein.pc.in ${generated}/rein.pc @ONLY)
install(FILES ${generated}/rein.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(LINUX AND top_level)
  # CPack's own list of libraries would offer the drop-in as the system's libcuda.
  file(WRITE ${generated}/shlibs "librein ${PROJECT_VERSION_MAJOR} rein (>= ${PROJECT_VERSION})\n")
  file(WRITE ${generated}/triggers "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/shlibs ${generated}/triggers)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_PACKAGE_CONTACT "The rein authors" CACHE STRING "The Maintainer field of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION
    "A library and a command that compile, link, load, launch and time CUDA kernels,\nand run them on the CPU where there is no GPU.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(REIN_COMPRESSION)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libzstd-dev, liblz4-dev") # for the static library
  endif()
  include(CPack)
endif()
