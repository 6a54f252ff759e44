# The CPU device as libcuda.so.1, in a folder of its own that no loader searches unasked.
add_library(rein_drop_in SHARED exports.c refusal.c)
target_include_directories(rein_drop_in PRIVATE ../..)
target_link_libraries(rein_drop_in PRIVATE rein_static)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(rein_drop_in PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic -Wl,--version-script=${exports})
set_target_properties(rein_drop_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LINK_DEPENDS ${exports}
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drop-in)
if(REIN_INSTALL)
  install(TARGETS rein_drop_in DESTINATION ${CMAKE_INSTALL_LIBDIR}/rein/drop-in)
endif()
