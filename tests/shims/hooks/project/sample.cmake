# A project for a GPU that the CPU device is not, which asks for machine code alone.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 90-real)
project(sample C CXX CUDA)
find_package(CUDAToolkit REQUIRED)
enable_testing()

add_executable(separable main.cu scale.cu)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
add_test(NAME separable COMMAND separable)

foreach(runtime cudart cudart_static)
  add_executable(host_${runtime} host.c)
  target_link_libraries(host_${runtime} CUDA::${runtime})
  add_test(NAME host_${runtime} COMMAND host_${runtime})
endforeach()
