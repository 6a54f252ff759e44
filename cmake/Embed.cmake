# rein_embed(TARGET NAME FILE) compiles the bytes of FILE, which may be generated, into TARGET.
# The target's sources then include "NAME.h", which declares:
#
#   extern const char NAME[];       /* aligned to 16 bytes, with a NUL after the last */
#   extern const size_t NAME_size;  /* without that NUL */
#
# Call it in the folder that defines TARGET.
function(rein_embed target name file)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "rein_embed: the name \"${name}\" is not a C identifier")
  endif()
  if(ARGN)
    message(FATAL_ERROR "rein_embed takes one file; call it again for ${ARGN}")
  endif()
  get_filename_component(file "${file}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/rein_embedded/${target}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake")

  # rein's own project() enables C, so the caller's languages are read from its scope.
  if(CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/${name}.c")
  else()
    set(source "${folder}/${name}.cpp")
  endif()

  file(CONFIGURE OUTPUT "${folder}/${name}.h" @ONLY CONTENT [[
/* Written by rein_embed(). */
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const char @name@[];
extern const size_t @name@_size;
#ifdef __cplusplus
}
#endif
]])
  add_custom_command(OUTPUT "${source}" DEPENDS "${file}" "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dname=${name}" "-Dinput=${file}" "-Doutput=${source}" -P "${script}")
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
