find_library(CMOCKA_LIBRARY cmocka REQUIRED)

rein_sources(support support/*.c)
add_library(rein_test_support STATIC ${support})
target_include_directories(rein_test_support PUBLIC . ../src)
target_compile_definitions(rein_test_support PUBLIC
  TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}" TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(rein_test_support PUBLIC rein_static ${CMOCKA_LIBRARY})

# rein_add_test(NAME COMMAND...): exit status 77 means that the test cannot run on this machine.
function(rein_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT "REIN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endfunction()

# rein_test_folder([DEVICES device...] [SOURCES shared.c...]): each test_NAME.c in the calling
# folder becomes the test FOLDER.NAME, or FOLDER.NAME.DEVICE with REIN_DEVICE set.
function(rein_test_folder)
  cmake_parse_arguments(arg "" "" "DEVICES;SOURCES" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(arg_SOURCES)
    add_library(${folder}_shared OBJECT ${arg_SOURCES})
    target_link_libraries(${folder}_shared PRIVATE rein_test_support)
    set(shared ${folder}_shared)
  endif()
  rein_sources(programs test_*.c)
  foreach(source ${programs})
    string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" name ${source})
    add_executable(${folder}_${name} ${source})
    target_link_libraries(${folder}_${name} PRIVATE ${shared} rein_test_support)
    if(NOT arg_DEVICES)
      rein_add_test(${folder}.${name} ${folder}_${name})
    endif()
    foreach(device ${arg_DEVICES})
      rein_add_test(${folder}.${name}.${device} ${folder}_${name})
      set_property(TEST ${folder}.${name}.${device} APPEND PROPERTY ENVIRONMENT REIN_DEVICE=${device})
    endforeach()
  endforeach()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
  get_filename_component(folder ${list_file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
