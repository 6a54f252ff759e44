# The engine's lane loops must vectorise, read one register as several types, and round exactly as
# written.
file(GLOB engine_sources CONFIGURE_DEPENDS cpu/engine.c cpu/ir/*.c cpu/translate/*.c cpu/execute/*.c
  cpu/texture/*.c cpu/instructions/*.c cpu/sanitize/*.c)
set(engine_flags -ftree-vectorize -fno-strict-aliasing -ffp-contract=off -fno-math-errno
  -fno-trapping-math)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND engine_flags -fpeel-loops)
else()
  list(APPEND engine_flags -Wno-pass-failed)
endif()
set_source_files_properties(${engine_sources} PROPERTIES COMPILE_OPTIONS "${engine_flags}")
