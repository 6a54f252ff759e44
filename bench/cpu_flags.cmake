# The CPU device's baseline is good scalar code: optimised, with fused multiply-add, not vectorised.
set(scalar_flags -O2 -fno-tree-vectorize -fno-tree-slp-vectorize -fno-math-errno)
set_source_files_properties(cpu_scalar.c PROPERTIES COMPILE_OPTIONS "${scalar_flags}")

# Its kernels, most of them the reference kernels, are built into the program as arrays of characters.
set(paths saxpy collatz block_reduce tiled_matmul histogram bitonic_sort warp_scan float_math)
list(TRANSFORM paths REPLACE ".+" "${PROJECT_SOURCE_DIR}/tests/system/reference/\\0.ptx")
set(arrays "")
foreach(path ${paths} ${CMAKE_CURRENT_LIST_DIR}/tensor_product.ptx
    ${CMAKE_CURRENT_LIST_DIR}/thrust_sort.cu)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
  string(APPEND arrays "static const char ${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT cpu_kernels.inc CONTENT "${arrays}")
target_include_directories(rein-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
