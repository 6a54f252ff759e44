# Builds for macOS on Apple silicon with zig, whose tools scripts/cross puts in REIN_TOOLS.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES REIN_TOOLS)
set(CMAKE_C_COMPILER ${REIN_TOOLS}/cc)
set(CMAKE_AR ${REIN_TOOLS}/ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${REIN_TOOLS}/ranlib CACHE FILEPATH "")
set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "")
# zig refuses the linker option with which CMake would probe for these.
set(CMAKE_C_ABI_COMPILED TRUE)
set(CMAKE_C_SIZEOF_DATA_PTR 8)
include(${CMAKE_CURRENT_LIST_DIR}/search.cmake)
