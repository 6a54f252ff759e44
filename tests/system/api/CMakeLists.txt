enable_language(CXX)

rein_test_folder(DEVICES cpu gpu)

add_executable(api_cxx cxx.cpp)
target_link_libraries(api_cxx PRIVATE rein_test_support)
set_target_properties(api_cxx PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
foreach(device cpu gpu)
  rein_add_test(api.cxx.${device} api_cxx)
  set_property(TEST api.cxx.${device} APPEND PROPERTY ENVIRONMENT REIN_DEVICE=${device})
endforeach()

set(include ${PROJECT_SOURCE_DIR}/include)
rein_add_test(api.headers sh ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh
  ${include} ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
rein_add_test(api.exports sh ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh
  ${include} ${CMAKE_C_COMPILER} $<TARGET_FILE:rein>)
