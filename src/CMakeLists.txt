rein_sources(sources RECURSE *.c)
list(FILTER sources EXCLUDE REGEX "left_out\\.c$|^shims/|^compile/worker/program/")
if(NOT REIN_CPU_DEVICE)
  list(FILTER sources EXCLUDE REGEX "^cpu/")
  list(APPEND sources cpu/left_out.c)
endif()
if(NOT REIN_COMPRESSION)
  list(TRANSFORM sources REPLACE "^image/decompress\\.c$" image/decompress_left_out.c)
endif()

set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand_in_texts.c)
set(stand_in_writer ${PROJECT_SOURCE_DIR}/cmake/WriteStandIns.cmake)
file(GLOB_RECURSE stand_in_files CONFIGURE_DEPENDS compile/stand_ins/*)
add_custom_command(OUTPUT ${stand_ins} DEPENDS ${stand_in_files} ${stand_in_writer} VERBATIM
  COMMAND ${CMAKE_COMMAND} -Dfolder=${CMAKE_CURRENT_SOURCE_DIR}/compile/stand_ins
    -Doutput=${stand_ins} -P ${stand_in_writer})

file(RELATIVE_PATH helper ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rein)
set_source_files_properties(toolkit/helper.c PROPERTIES COMPILE_DEFINITIONS
  "RN_HELPER_FROM_PROGRAMS=\"${helper}\";RN_HELPER_FOLDER=\"${CMAKE_INSTALL_FULL_LIBDIR}/rein\"")

add_library(rein_objects OBJECT ${sources} ${stand_ins})
target_include_directories(rein_objects PRIVATE . ../include)
target_include_directories(rein_objects SYSTEM PRIVATE ${REIN_DEPENDENCY_INCLUDES})
set_target_properties(rein_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# A project that embeds rein often has no build type, and the CPU device is slow unoptimised.
target_compile_options(rein_objects PRIVATE $<$<CONFIG:>:-O2>)
include(cpu/flags.cmake)

add_library(rein SHARED $<TARGET_OBJECTS:rein_objects> ${REIN_DEMANGLER})
target_link_libraries(rein PRIVATE ${REIN_DEPENDENCIES})
set_target_properties(rein PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(rein PROPERTIES LINK_DEPENDS ${exports})
if(LINUX)
  target_compile_options(rein_objects PRIVATE -fno-semantic-interposition)
  # Idle worker threads and thread-exit hooks must never outlive the code they run.
  target_link_options(rein PRIVATE -Wl,-z,nodelete -Wl,--version-script=${exports})
elseif(WIN32)
  target_link_options(rein PRIVATE -Wl,--export-all-symbols -Wl,--version-script=${exports})
endif()

add_library(rein_static STATIC $<TARGET_OBJECTS:rein_objects> ${REIN_DEMANGLER})
target_link_libraries(rein_static PUBLIC
  "$<BUILD_INTERFACE:${REIN_DEPENDENCIES}>" "$<INSTALL_INTERFACE:${REIN_DEPENDENCY_FLAGS}>")
set_target_properties(rein_static PROPERTIES EXPORT_NAME static)

foreach(library rein rein_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME rein
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_library(rein::rein ALIAS rein)
add_library(rein::static ALIAS rein_static)

if(LINUX)
  add_subdirectory(compile/worker/program)
endif()
if(LINUX AND REIN_CPU_DEVICE AND REIN_BUILD_PROGRAMS)
  add_subdirectory(shims/libcuda)
  add_subdirectory(shims/hooks)
  # A sanitized library cannot be linked into a program that is not.
  if(NOT REIN_SANITIZE)
    add_subdirectory(shims/libcudart)
  endif()
endif()
