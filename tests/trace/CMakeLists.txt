if(NOT REIN_BUILD_PROGRAMS)
  return()
endif()
rein_test_folder(DEVICES cpu gpu SOURCES traced.c)
target_link_libraries(trace_shared PUBLIC rein_json)

# It is built against CUPTI's own header, which is what checks rein's account of its records.
find_path(CUPTI_HEADER_DIR cupti_activity.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include extras/CUPTI/include)
if(CUPTI_HEADER_DIR)
  add_library(fake_cupti SHARED fake_cupti.c)
  target_include_directories(fake_cupti SYSTEM PRIVATE ${CUPTI_HEADER_DIR} ${CUDA_HEADER_DIR})
  set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
  add_dependencies(trace_sources fake_cupti)
endif()
