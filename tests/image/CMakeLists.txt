rein_test_folder()

# nvcc makes the binary fixtures in built/. Without one that works, the tests that need them skip.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/fixtures)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
find_program(REIN_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(REIN_NVCC AND NOT DEFINED REIN_NVCC_RESULT)
  execute_process(RESULT_VARIABLE result OUTPUT_QUIET ERROR_QUIET COMMAND ${REIN_NVCC} -arch=sm_90
    --compress-mode=speed -dc ${sources}/scale.cu -o ${CMAKE_CURRENT_BINARY_DIR}/probe.o)
  set(REIN_NVCC_RESULT "${result}" CACHE INTERNAL "0 if nvcc 12.8 or later compiles here")
endif()
if(NOT REIN_NVCC OR NOT REIN_NVCC_RESULT STREQUAL "0")
  return()
endif()

file(MAKE_DIRECTORY ${built})
file(GLOB all_sources ${sources}/*.cu)
# fixture(NAME.KIND nvcc-options...) compiles NAME.cu.
macro(fixture name)
  string(REGEX REPLACE "\\..*" ".cu" source ${name})
  add_custom_command(OUTPUT ${built}/${name} DEPENDS ${all_sources} WORKING_DIRECTORY ${sources}
    COMMAND ${REIN_NVCC} ${source} -o ${built}/${name} ${ARGN} VERBATIM)
  list(APPEND fixtures ${built}/${name})
endmacro()

set(machine_code -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90)
set(with_ptx ${machine_code} -gencode arch=compute_80,code=compute_80)
foreach(target 80 90)
  fixture(whole.sm_${target}.cubin -cubin -arch=sm_${target})
  fixture(caller.sm_${target}.cubin -cubin -arch=sm_${target} -rdc=true)
endforeach()
fixture(whole.plain.fatbin -fatbin ${with_ptx} --compress-mode=none)
fixture(whole.zstd.fatbin -fatbin ${with_ptx} --compress-mode=size -Xfatbin=-compress-all)
fixture(whole.lz4.fatbin -fatbin ${with_ptx} --compress-mode=speed -Xfatbin=-compress-all)
fixture(whole.debug.ptx -ptx -arch=sm_80 -G)
fixture(whole.lines.ptx -ptx -arch=sm_80 -lineinfo)
fixture(caller.ptx -ptx -arch=sm_80 -rdc=true)
fixture(caller.o -dc ${with_ptx})
fixture(caller.lto.o -dc -dlto -arch=sm_80)
fixture(scale.fatbin -fatbin -rdc=true ${with_ptx})
fixture(scale.bare.fatbin -fatbin -rdc=true ${machine_code})
fixture(scale.o -dc ${with_ptx})
fixture(scale.lto.o -dc -dlto -arch=sm_80)
fixture(spare.with_a_long_name.o -dc -arch=compute_80)
fixture(nested.o -dc ${with_ptx})
add_custom_command(OUTPUT ${built}/libscale.a WORKING_DIRECTORY ${built}
  DEPENDS ${built}/spare.with_a_long_name.o ${built}/scale.o
  COMMAND ${CMAKE_AR} rcs libscale.a spare.with_a_long_name.o scale.o VERBATIM)
add_custom_target(nvcc_fixtures ALL DEPENDS ${fixtures} ${built}/libscale.a)
