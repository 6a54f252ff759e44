# The operating system: which sources belong to it, and what its compiler needs.
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux LINUX)
if(LINUX)
  set(REIN_FOREIGN_SUFFIXES "nonlinux|macos|windows")
elseif(APPLE)
  set(REIN_FOREIGN_SUFFIXES "linux|windows")
elseif(MINGW)
  set(REIN_FOREIGN_SUFFIXES "linux|macos|posix")
else()
  message(FATAL_ERROR "rein builds with GCC or Clang on Linux and macOS, and with MinGW for Windows")
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "rein needs a 64-bit system, as CUDA does")
endif()

# rein_sources(VARIABLE [RECURSE] PATTERN...): the matching files, relative to the calling folder.
# NAME_linux.c, NAME_nonlinux.c, NAME_macos.c, NAME_posix.c and NAME_windows.c count only there.
function(rein_sources variable)
  cmake_parse_arguments(arg RECURSE "" "" ${ARGN})
  set(mode GLOB)
  if(arg_RECURSE)
    set(mode GLOB_RECURSE)
  endif()
  file(${mode} found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${arg_UNPARSED_ARGUMENTS})
  list(FILTER found EXCLUDE REGEX "_(${REIN_FOREIGN_SUFFIXES})\\.c$")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
if(APPLE)
  add_compile_definitions(_DARWIN_C_SOURCE)
elseif(WIN32)
  add_compile_definitions(WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 _FILE_OFFSET_BITS=64)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-include${PROJECT_SOURCE_DIR}/src/base/os/libc_windows.h>")
  add_link_options(-static) # MinGW's own DLLs are not on users' machines
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # GCC spills AVX registers as if the stack were aligned for them, which on Windows it is not.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
  endif()
endif()

# GCC 13 keeps values in MMX registers and never clears them. The thread's next x87 operation, be it
# our fmod or a user's long double, then gives NaN.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mno-mmx REIN_COMPILER_HAS_MMX)
  if(REIN_COMPILER_HAS_MMX)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-mno-mmx>)
  endif()
endif()
