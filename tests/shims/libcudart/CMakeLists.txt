if(NOT TARGET rein_runtimes)
  return()
endif()
file(GLOB outputs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/programs CONFIGURE_DEPENDS programs/*.expected)
list(TRANSFORM outputs REPLACE "\\.expected$" "")
foreach(name ${outputs})
  foreach(device cpu gpu)
    rein_add_test(cuda_runtime.${name}.${device}
      sh ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh $<TARGET_FILE:rein_cli> ${name} ${device})
  endforeach()
endforeach()

find_package(CUDAToolkit 12.0 QUIET)
if(CUDAToolkit_FOUND)
  rein_add_test(cuda_runtime.versions
    sh ${CMAKE_CURRENT_SOURCE_DIR}/versions.sh ${PROJECT_BINARY_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  # This is here so that the linters know how the file is compiled.
  add_library(cuda_runtime_versions OBJECT versions.c)
  target_link_libraries(cuda_runtime_versions PRIVATE rein_test_support CUDA::toolkit)
else()
  rein_add_test(cuda_runtime.versions sh -c "exit 77")
endif()
