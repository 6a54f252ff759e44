# What `rein exec` preloads. It enters every process, so it needs libc alone and is never sanitized.
rein_sources(sources *.c)
add_library(rein_hooks MODULE ${sources})
target_include_directories(rein_hooks PRIVATE ../.. ../../../include)
target_link_libraries(rein_hooks PRIVATE ${CMAKE_DL_LIBS})
# dlsym must pass a call on by a jump; see libraries.c.
target_compile_options(rein_hooks PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all)
target_link_options(rein_hooks PRIVATE -fno-sanitize=all)
foreach(flags CMAKE_C_FLAGS CMAKE_MODULE_LINKER_FLAGS)
  string(REPLACE --coverage "" ${flags} "${${flags}}")
endforeach()
set_target_properties(rein_hooks PROPERTIES OUTPUT_NAME rein-hooks C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drop-in)
add_dependencies(rein_drop_in rein_hooks)
if(REIN_INSTALL)
  install(TARGETS rein_hooks DESTINATION ${CMAKE_INSTALL_LIBDIR}/rein/drop-in)
endif()
