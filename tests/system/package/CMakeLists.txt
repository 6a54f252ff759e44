# Each way of getting rein, tried from outside the checkout.
if(NOT REIN_INSTALL OR NOT REIN_BUILD_PROGRAMS OR REIN_SANITIZE)
  return()
endif()
foreach(way pkg_config find_package deb fetch_content left_out)
  rein_add_test(package.${way} sh ${CMAKE_CURRENT_SOURCE_DIR}/try.sh ${way}
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
  set_property(TEST package.${way} APPEND PROPERTY ENVIRONMENT CC=${CMAKE_C_COMPILER})
  # Installing writes its manifest into the build folder.
  set_tests_properties(package.${way} PROPERTIES RESOURCE_LOCK install TIMEOUT 900)
endforeach()
