# cmake -Dname=NAME -Dinput=FILE -Doutput=SOURCE -P WriteEmbedded.cmake: rein_embed()'s build step.
# It writes characters rather than one string, whose length compilers may limit.
cmake_minimum_required(VERSION 3.20)

file(WRITE "${output}.partial" "/* Written by rein_embed(). */
#include \"${name}.h\"
#ifdef _MSC_VER
__declspec(align(16))
#else
__attribute__((aligned(16)))
#endif
const char ${name}[] = {
")

# In pieces, since CMake's regular expressions slow down on long text.
set(piece_bytes 1024)
file(REAL_PATH "${input}" input)
file(SIZE "${input}" size)
foreach(offset RANGE 0 ${size} ${piece_bytes})
  file(READ "${input}" piece OFFSET ${offset} LIMIT ${piece_bytes} HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," piece "${piece}")
  file(APPEND "${output}.partial" "${piece}\n")
endforeach()

file(APPEND "${output}.partial" "0};\nconst size_t ${name}_size = ${size};\n")
file(RENAME "${output}.partial" "${output}")
