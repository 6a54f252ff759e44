rein_sources(sources *.c)
list(REMOVE_ITEM sources main.c)
add_library(rein_commands OBJECT ${sources}) # a fuzzer calls them too
target_link_libraries(rein_commands PUBLIC rein_static)
file(RELATIVE_PATH drop_in ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rein/drop-in)
target_compile_definitions(rein_commands PRIVATE CLI_DROP_IN_FOLDER="${drop_in}")

add_executable(rein_cli main.c)
target_link_libraries(rein_cli PRIVATE rein_commands)
set_target_properties(rein_cli PROPERTIES
  OUTPUT_NAME rein RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(WIN32)
  enable_language(RC)
  target_sources(rein_cli PRIVATE windows.rc)
endif()
if(REIN_INSTALL)
  install(TARGETS rein_cli)
  install(FILES rein.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
