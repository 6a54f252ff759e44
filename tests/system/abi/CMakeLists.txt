if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  rein_add_test(abi.no_mmx sh ${CMAKE_CURRENT_SOURCE_DIR}/no_mmx.sh $<TARGET_FILE:rein_static>)
endif()
