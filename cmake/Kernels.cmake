# rein_add_kernels(TARGET FILES file.cu... [ARCHS sm_80...] [NAME kernels] [NAMES "k<float>"...]
#                  [DEFINES NAME=VALUE...] [INCLUDES folder...] [TUNED file...] [OPTIONS word...])
#
# Runs `rein bundle`, and compiles the result into TARGET, whose sources then include "NAME.h". It
# runs again when a file, or a header that one includes, changes. OPTIONS are the command's.
#
# Call it in the folder that defines TARGET. REIN_COMMAND names the command, as a cross build must.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)
function(rein_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME "FILES;ARCHS;NAMES;DEFINES;INCLUDES;TUNED;OPTIONS")
  if(NOT arg_FILES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: rein_add_kernels(TARGET FILES file.cu... ARCHS sm_80...)")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME kernels)
  endif()

  if(TARGET rein::command AND NOT CMAKE_CROSSCOMPILING AND NOT REIN_COMMAND)
    set(command "$<TARGET_FILE:rein::command>")
  else()
    find_program(REIN_COMMAND rein)
    if(NOT REIN_COMMAND)
      message(FATAL_ERROR "rein_add_kernels needs the rein command: set REIN_COMMAND to its path, "
        "or install libjansson-dev so that it can be built along")
    endif()
    set(command "${REIN_COMMAND}")
  endif()

  foreach(list FILES INCLUDES TUNED)
    set(${list} "")
    foreach(path IN LISTS arg_${list})
      if(NOT path MATCHES "^\\$<")
        get_filename_component(path "${path}" ABSOLUTE)
      endif()
      list(APPEND ${list} "${path}")
    endforeach()
  endforeach()
  list(TRANSFORM arg_ARCHS PREPEND --arch=)
  list(TRANSFORM arg_NAMES PREPEND --name=)
  list(TRANSFORM arg_DEFINES PREPEND --define=)
  list(TRANSFORM INCLUDES PREPEND --include=)
  list(TRANSFORM TUNED PREPEND --tuned= OUTPUT_VARIABLE tuned_options)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/rein_kernels/${target}")
  set(stem "${folder}/${arg_NAME}")
  # Visual Studio and Xcode read such a file from CMake 3.21.
  set(depfile "")
  if(CMAKE_GENERATOR MATCHES "Ninja|Makefiles" OR CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
    set(depfile DEPFILE "${stem}.d")
  endif()
  add_custom_command(OUTPUT "${stem}.c" "${stem}.h" ${depfile} VERBATIM
    DEPENDS "${command}" ${FILES} ${TUNED} COMMENT "Bundling ${arg_NAME} for ${target}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${command}" bundle "--output=${stem}.c" "--depfile=${stem}.d" ${arg_ARCHS} ${arg_NAMES}
      ${arg_DEFINES} ${INCLUDES} ${tuned_options} ${arg_OPTIONS} ${FILES})

  # rein's own project() enables C, so the caller's languages are read from its scope.
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_source_files_properties("${stem}.c" PROPERTIES LANGUAGE CXX)
  endif()
  target_sources(${target} PRIVATE "${stem}.c" "${stem}.h")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
cmake_policy(POP)
