rein_test_folder(DEVICES cpu gpu)

add_library(interop_tool MODULE tool.c)
add_dependencies(interop_profiler interop_tool)
target_compile_definitions(interop_profiler PRIVATE TOOL_PATH="$<TARGET_FILE:interop_tool>")
