enable_language(CXX)
if(NOT REIN_SANITIZE)
  rein_add_test(docs.snippets sh ${CMAKE_CURRENT_SOURCE_DIR}/snippets.sh ${PROJECT_SOURCE_DIR}
    ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
endif()
