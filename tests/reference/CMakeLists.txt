if(REIN_BUILD_PROGRAMS)
  rein_test_folder(DEVICES cpu gpu)
endif()
