rein_sources(sources *.c)
add_executable(rein_cli ${sources})
target_link_libraries(rein_cli PRIVATE rein_static)
target_compile_definitions(rein_cli PRIVATE CLI_VERSION="${PROJECT_VERSION}")
set_target_properties(rein_cli PROPERTIES
  OUTPUT_NAME rein RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS rein_cli)
