rein_test_folder(DEVICES cpu gpu)

if(TARGET object_profiler)
  add_library(object_tool MODULE tool.c)
  add_dependencies(object_profiler object_tool)
  target_compile_definitions(object_profiler PRIVATE TOOL_PATH="$<TARGET_FILE:object_tool>")
endif()
