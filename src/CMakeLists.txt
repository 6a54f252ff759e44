find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
set(dependencies Threads::Threads ${CMAKE_DL_LIBS} m ${ZSTD_LIBRARY} ${LZ4_LIBRARY})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(rein_objects OBJECT ${sources})
target_include_directories(rein_objects PRIVATE . ../include)
target_include_directories(rein_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_target_properties(rein_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(rein_objects PRIVATE -fno-semantic-interposition)
include(cpu/flags.cmake OPTIONAL)

add_library(rein SHARED $<TARGET_OBJECTS:rein_objects>)
target_link_libraries(rein PRIVATE ${dependencies})
# Idle worker threads and thread-exit hooks must never outlive the code they run.
target_link_options(rein PRIVATE -Wl,-z,nodelete)
set_target_properties(rein PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(rein_static STATIC $<TARGET_OBJECTS:rein_objects>)
target_link_libraries(rein_static PUBLIC ${dependencies})

foreach(library rein rein_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME rein
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_library(rein::rein ALIAS rein)

install(TARGETS rein rein_static)
install(DIRECTORY ../include/rein TYPE INCLUDE)
