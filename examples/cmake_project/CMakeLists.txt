# A project of your own, whose tests run its kernel with no GPU. Building it takes NVRTC or nvcc,
# and running it takes neither.
#
#   cmake -B build                         with rein installed
#   cmake -B build -DREIN_REPOSITORY=URL   or fetched and built along
#   cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(sums C)

if(REIN_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(rein GIT_REPOSITORY ${REIN_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(rein)
else()
  find_package(rein REQUIRED)
endif()

add_executable(test_sum test_sum.c)
target_link_libraries(test_sum PRIVATE rein::rein)
rein_add_kernels(test_sum FILES sum.cu ARCHS sm_80 sm_90)

enable_testing()
add_test(NAME sum COMMAND test_sum)
set_tests_properties(sum PROPERTIES ENVIRONMENT "REIN_DEVICE=cpu;REIN_CPU_CHECK=races,uninitialized")
