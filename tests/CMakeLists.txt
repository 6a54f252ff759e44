# The tests that start programs and compilers need Linux, and cannot run under an emulator.
set(PORTABLE_TESTS_ONLY OFF)
if(CMAKE_CROSSCOMPILING OR NOT LINUX)
  set(PORTABLE_TESTS_ONLY ON)
endif()
if(WIN32)
  add_compile_options(-Wno-format) # cmocka's header claims the printf of Windows
endif()

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

rein_sources(support support/*.c)
if(PORTABLE_TESTS_ONLY)
  list(REMOVE_ITEM support support/command.c)
endif()
add_library(rein_test_support STATIC ${support})
target_include_directories(rein_test_support PUBLIC . ../src)
target_include_directories(rein_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(rein_test_support PUBLIC
  TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}" TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(rein_test_support PUBLIC rein_static ${CMOCKA_LIBRARY} -pthread)

# The tests are linked statically, and do not lie beside the helper.
if(LINUX)
  set(worker REIN_COMPILE_WORKER=${PROJECT_BINARY_DIR}/rein-compile-worker)
endif()

# rein_add_test(NAME COMMAND...): exit status 77 means that the test cannot run on this machine.
function(rein_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT "REIN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;${worker}")
endfunction()

# rein_test_folder([DEVICES device...] [SOURCES shared.c...]): each test_NAME.c in the calling
# folder becomes the test FOLDER.NAME, or FOLDER.NAME.DEVICE with REIN_DEVICE set. FOLDER is the
# path from here, as in memory_pool, and leaves out the system/ of a folder below that.
function(rein_test_folder)
  cmake_parse_arguments(arg "" "" "DEVICES;SOURCES" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^system/" "" folder ${folder})
  string(REPLACE / _ folder ${folder})
  if(arg_SOURCES)
    add_library(${folder}_shared OBJECT ${arg_SOURCES})
    target_link_libraries(${folder}_shared PRIVATE rein_test_support)
    set(shared ${folder}_shared)
  endif()
  rein_sources(programs test_*.c)
  foreach(source ${programs})
    file(STRINGS ${source} starts_programs REGEX "support/command.h|compile/apply.h|sys/wait.h")
    if(PORTABLE_TESTS_ONLY AND starts_programs)
      continue()
    endif()
    string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" name ${source})
    string(REGEX REPLACE "_(linux|posix)$" "" name ${name})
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

file(GLOB_RECURSE folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folders INCLUDE REGEX /)
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
if(PORTABLE_TESTS_ONLY)
  list(FILTER folders INCLUDE REGEX
    "^(base|cpu|graph|launch|measure|memory|module|object|ptx|runtime)|^system(/reference)?$")
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
