# The helper that NVRTC and nvcc run in. It belongs to the library, so it is built without the
# other programs too.
add_executable(rein_compile_worker main.c serve.c)
target_include_directories(rein_compile_worker PRIVATE ../../..)
target_link_libraries(rein_compile_worker PRIVATE rein_static)
set_target_properties(rein_compile_worker PROPERTIES
  OUTPUT_NAME rein-compile-worker RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(rein rein_compile_worker)
if(REIN_INSTALL)
  install(TARGETS rein_compile_worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/rein)
endif()
