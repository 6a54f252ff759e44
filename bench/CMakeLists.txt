# Static, because the raw side of each row calls the driver through the library's own table.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(bundle ../tests/cli/bundle/stored) # already written, so that building needs no NVRTC
add_executable(rein-bench ${sources} ../cli/json.c ${bundle}/signatures.c)
target_include_directories(rein-bench PRIVATE ../src ../cli ${bundle})
target_link_libraries(rein-bench PRIVATE rein_static rein_json)
set_target_properties(rein-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
include(cpu_flags.cmake OPTIONAL)
add_dependencies(rein-bench rein_compile_worker)
