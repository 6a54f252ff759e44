# An installation step of the wheel, which cannot hold symbolic links. If libcuda.so were a copy of
# libcuda.so.1, a process that opened both would have two drivers. So each link in `folder` becomes
# an ELF filter: a library with the same names, for which the loader goes to the real one.
file(GLOB paths "${folder}/*")
foreach(path IN LISTS paths)
  if(NOT IS_SYMLINK "${path}" OR NOT path MATCHES "\\.so[.0-9]*$")
    continue()
  endif()
  get_filename_component(real "${path}" REALPATH)
  get_filename_component(real_name "${real}" NAME)
  get_filename_component(name "${path}" NAME)
  execute_process(COMMAND "${nm}" --dynamic --defined-only "${real}" OUTPUT_VARIABLE symbols
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T [A-Za-z0-9_]+" functions "${symbols}")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE " T (.+)" "void \\1(void) {}\n")
  file(WRITE "${scratch}" ${functions})
  file(REMOVE "${path}")
  execute_process(COMMAND "${compiler}" -shared -fPIC -s "${scratch}" -o "${path}"
    "-Wl,-soname,${name}" "-Wl,--filter,${real_name}" "-Wl,-rpath,$ORIGIN"
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
