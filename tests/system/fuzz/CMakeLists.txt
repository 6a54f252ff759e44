if(NOT LINUX OR NOT TARGET rein_cli)
  return()
endif()
set(hooks ${PROJECT_SOURCE_DIR}/src/shims/hooks)
rein_test_folder(SOURCES target.c mutate.c ptx.c kernel.c image.c cache_entry.c command_line.c
  source.c name.c message.c tuning.c bundle.c tool_options.c suppressions.c bus_id.c
  ${hooks}/words.c ${hooks}/nvcc.c ${hooks}/linker.c)
target_include_directories(fuzz_shared PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_sources(fuzz_shared INTERFACE $<TARGET_OBJECTS:rein_commands>)
target_link_libraries(fuzz_shared INTERFACE rein_json)

# Always compiled, so that it cannot rot; `make fuzz` links it.
add_library(fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(fuzz_entry PRIVATE rein_test_support)
if(REIN_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer $<TARGET_OBJECTS:fuzz_entry>)
  target_link_libraries(fuzzer PRIVATE fuzz_shared rein_test_support)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
