# A sanitized library cannot be loaded into a program that is not.
if(NOT TARGET rein_hooks OR REIN_SANITIZE)
  return()
endif()
set(hooks ${PROJECT_SOURCE_DIR}/src/shims/hooks)
rein_test_folder(SOURCES ${hooks}/words.c ${hooks}/nvcc.c ${hooks}/linker.c)
add_dependencies(shims_hooks_tools rein_drop_in rein_cli)

foreach(project cmake make)
  rein_add_test(shims_hooks.${project}_project
    sh ${CMAKE_CURRENT_SOURCE_DIR}/project.sh $<TARGET_FILE:rein_cli> ${project})
endforeach()
foreach(name cuda_core numba pycuda taichi tinygrad)
  rein_add_test(frameworks.${name} sh ${CMAKE_CURRENT_SOURCE_DIR}/framework.sh
    $<TARGET_FILE:rein_cli> ${PROJECT_SOURCE_DIR}/.venv-frameworks/bin/python ${name})
endforeach()
