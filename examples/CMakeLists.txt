add_executable(rein_demo demo.c)
target_link_libraries(rein_demo PRIVATE rein::rein)
set_target_properties(rein_demo PROPERTIES OUTPUT_NAME demo)
