# Each example checks its own result.
if(NOT REIN_BUILD_PROGRAMS OR NOT UNIX)
  return()
endif()
set(examples ${PROJECT_SOURCE_DIR}/examples)
set(scale ${examples}/scale.ptx)
add_executable(examples_lacking lacking.c)
target_link_libraries(examples_lacking PRIVATE rein_test_support)

# test_example(NAME DEVICES... COMMAND word... [NEEDS compiler] [WITH target] [ENVIRONMENT ...])
function(test_example name)
  cmake_parse_arguments(arg "" "NEEDS;WITH" "DEVICES;COMMAND;ENVIRONMENT" ${ARGN})
  foreach(device ${arg_DEVICES})
    set(test examples.${name}.${device})
    if(arg_WITH AND NOT TARGET ${arg_WITH})
      rein_add_test(${test} sh -c "echo 'skipped: ${arg_WITH} was not built' && exit 77")
      continue()
    endif()
    rein_add_test(${test} sh ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:examples_lacking>
      needs:${arg_NEEDS} ${arg_COMMAND})
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT REIN_DEVICE=${device} ${arg_ENVIRONMENT})
  endforeach()
endfunction()

foreach(name saxpy saxpy_cxx decode tune)
  test_example(${name} DEVICES cpu gpu NEEDS compiler WITH example_${name}
    COMMAND $<TARGET_FILE:example_${name}>)
endforeach()
test_example(plugin DEVICES cpu gpu NEEDS compiler
  COMMAND $<TARGET_FILE:example_plugin> ${examples}/kernel.ptx)
foreach(device cpu gpu)
  test_example(mandelbrot DEVICES ${device} NEEDS compiler
    COMMAND $<TARGET_FILE:example_mandelbrot> mandelbrot.${device}.pgm)
endforeach()
test_example(pipeline DEVICES cpu gpu COMMAND $<TARGET_FILE:example_pipeline> ${scale})

test_example(profile DEVICES cpu COMMAND $<TARGET_FILE:example_profile> ${scale})
test_example(profile DEVICES gpu
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/ncu.sh $<TARGET_FILE:example_profile> ${scale})
test_example(sanitized DEVICES gpu
  COMMAND compute-sanitizer --error-exitcode 1 $<TARGET_FILE:example_pipeline> ${scale})
test_example(cublas DEVICES gpu WITH example_cublas COMMAND $<TARGET_FILE:example_cublas> ${scale})
foreach(api vulkan opengl)
  test_example(${api} DEVICES gpu WITH example_${api}
    COMMAND $<TARGET_FILE:example_${api}> ${examples}/interop/frame.ptx)
endforeach()
test_example(allreduce DEVICES cpu WITH example_allreduce
  COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:example_allreduce> ${scale}
  ENVIRONMENT REIN_CPU_DEVICES=2 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1)
test_example(allreduce DEVICES gpu WITH example_allreduce_nccl
  COMMAND $<TARGET_FILE:example_allreduce_nccl> ${scale})

# Python cannot load a sanitized library.
if(NOT REIN_SANITIZE)
  set(python sh ${CMAKE_CURRENT_SOURCE_DIR}/python.sh $<TARGET_FILE:rein>)
  test_example(numpy DEVICES cpu COMMAND ${python} numpy ${examples}/interop/with_numpy.py)
  test_example(torch_first DEVICES gpu
    COMMAND ${python} torch,cupy ${examples}/interop/with_torch.py)
  test_example(rein_first DEVICES gpu
    COMMAND ${python} torch,cupy ${examples}/interop/with_torch.py --rein-first)
endif()
