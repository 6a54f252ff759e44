# What the library is built from. Sets REIN_DEPENDENCY_INCLUDES, REIN_DEPENDENCIES to link here,
# REIN_DEPENDENCY_FLAGS for users of the installed static library, and REIN_DEMANGLER.
# The programs also link the target rein_json.

# rein_find(NAME HEADER LIBRARY REMEDY): sets NAME_INCLUDE_DIR and NAME_LIBRARY, or stops with the
# remedy. LIBRARY is "" for a header alone.
macro(rein_find name header library remedy)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT "${library}" STREQUAL "")
    find_library(${name}_LIBRARY ${library})
  endif()
  if("${${name}_INCLUDE_DIR}${${name}_LIBRARY}" MATCHES -NOTFOUND)
    message(FATAL_ERROR "rein needs ${header}: on Debian or Ubuntu, ${remedy}")
  endif()
endmacro()

# The same, for a dependency of the library.
macro(rein_depend name header library remedy)
  rein_find(${name} ${header} "${library}" "${remedy}")
  list(APPEND REIN_DEPENDENCY_INCLUDES ${${name}_INCLUDE_DIR})
  if(NOT "${library}" STREQUAL "")
    list(APPEND REIN_DEPENDENCIES ${${name}_LIBRARY})
    list(APPEND REIN_DEPENDENCY_FLAGS -l${library})
  endif()
endmacro()

# A wheel cannot ask for the system's packages, so it takes their static libraries where they exist.
if(SKBUILD)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  if(LINUX)
    add_link_options(-Wl,--exclude-libs,libzstd.a:liblz4.a:libjansson.a)
  endif()
endif()

set(REIN_DEPENDENCY_INCLUDES "")
if(WIN32)
  set(REIN_DEPENDENCIES -lntdll)
elseif(LINUX)
  set(REIN_DEPENDENCIES -pthread -ldl -lm)
else()
  set(REIN_DEPENDENCIES -lc++abi)
endif()
set(REIN_DEPENDENCY_FLAGS ${REIN_DEPENDENCIES})

rein_depend(XXHASH xxhash.h "" "install libxxhash-dev")
if(REIN_COMPRESSION)
  rein_depend(ZSTD zstd.h zstd "install libzstd-dev; or pass -DREIN_COMPRESSION=OFF")
  rein_depend(LZ4 lz4.h lz4 "install liblz4-dev; or pass -DREIN_COMPRESSION=OFF")
endif()

if(REIN_BUILD_PROGRAMS)
  rein_find(JANSSON jansson.h jansson "install libjansson-dev; or pass -DREIN_BUILD_PROGRAMS=OFF")
else()
  find_path(JANSSON_INCLUDE_DIR jansson.h)
  find_library(JANSSON_LIBRARY jansson)
endif()
if(JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY)
  add_library(rein_json INTERFACE)
  target_include_directories(rein_json SYSTEM INTERFACE ${JANSSON_INCLUDE_DIR})
  target_link_libraries(rein_json INTERFACE ${JANSSON_LIBRARY})
endif()

# GCC's demangler is one object of its C++ runtime, and is plain C. Taking that object alone spares
# rein's users from linking or loading a C++ library. macOS has the same function in the system.
set(REIN_DEMANGLER "")
if(NOT APPLE)
  set(REIN_DEMANGLER ${PROJECT_BINARY_DIR}/src/cp-demangle.o)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libstdc++.a
    OUTPUT_VARIABLE cxx_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS ${REIN_DEMANGLER})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/src)
    execute_process(COMMAND ${CMAKE_AR} x ${cxx_runtime} cp-demangle.o
      WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/src)
  endif()
  if(NOT EXISTS ${REIN_DEMANGLER})
    message(FATAL_ERROR
      "rein needs libstdc++.a for its demangler: install g++, or on Fedora libstdc++-static")
  endif()
endif()
