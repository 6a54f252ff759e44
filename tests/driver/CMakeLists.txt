add_library(driver_fake MODULE fake_driver.c)
target_include_directories(driver_fake PRIVATE ../../src ../../include)

rein_test_folder()
add_dependencies(driver_loader driver_fake)
rein_add_test(driver.rows sh ${CMAKE_CURRENT_SOURCE_DIR}/rows.sh ${CMAKE_C_COMPILER})

# Needs a C++ compiler and the headers of CUDA 13.0 or later.
include(CheckLanguage)
check_language(CXX)
find_path(CUDA_HEADER_DIR cudaTypedefs.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADER_DIR)
  file(STRINGS ${CUDA_HEADER_DIR}/cuda.h definition REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${definition}")
endif()

if(CMAKE_CXX_COMPILER AND cuda_version GREATER_EQUAL 13000)
  enable_language(CXX)
  add_executable(driver_cuda_h cuda_h.cpp)
  set_target_properties(driver_cuda_h PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  target_compile_options(driver_cuda_h PRIVATE -O0)
  target_include_directories(driver_cuda_h PRIVATE ../../include ../../src)
  target_include_directories(driver_cuda_h SYSTEM PRIVATE ${CUDA_HEADER_DIR})
  rein_add_test(driver.cuda_h driver_cuda_h)
  rein_add_test(driver.statuses sh ${CMAKE_CURRENT_SOURCE_DIR}/statuses.sh ${CUDA_HEADER_DIR}/cuda.h)
else()
  rein_add_test(driver.cuda_h sh -c "echo skipped: no C++ compiler or no cuda.h of CUDA 13 && exit 77")
endif()
