# cmake -Dfolder=FOLDER -Doutput=SOURCE -P WriteStandIns.cmake: writes the table rn_stand_ins from
# the headers in FOLDER. It writes characters rather than strings, whose length compilers may limit.
cmake_minimum_required(VERSION 3.20)

file(GLOB_RECURSE paths RELATIVE "${folder}" "${folder}/*")
list(FILTER paths INCLUDE REGEX "^[a-z0-9_/]+(\\.h)?$")
set(table "")
foreach(path ${paths})
  file(READ "${folder}/${path}" text)
  # A source's own definition of a macro stays.
  string(REGEX REPLACE "#define ([A-Za-z0-9_]+)([^\n]*\\\\\n)*[^\n]*\n" "#ifndef \\1\n\\0#endif\n"
    text "${text}")
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND table "{\"${path}\", (const char[]){${bytes}0}},\n")
endforeach()
file(WRITE "${output}" "/* Written by WriteStandIns.cmake. */
#include \"compile/source/stand_ins.h\"
const rn_stand_in rn_stand_ins[] = {
${table}{0}};
")
