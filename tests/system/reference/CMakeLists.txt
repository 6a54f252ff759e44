if(NOT REIN_BUILD_PROGRAMS)
  return()
endif()
rein_test_folder(DEVICES cpu gpu)
if(PORTABLE_TESTS_ONLY)
  rein_add_test(reference.emulated sh ${CMAKE_CURRENT_SOURCE_DIR}/emulated.sh
    ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:rein_cli>)
  rein_add_test(reference.demo rein_demo
    ${PROJECT_SOURCE_DIR}/examples/kernel.ptx ${PROJECT_SOURCE_DIR}/examples/axpy.ptx)
endif()
