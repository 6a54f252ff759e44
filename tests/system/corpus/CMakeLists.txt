add_executable(corpus_kernels answers.c cases.c runner.c test_kernels.c)
target_link_libraries(corpus_kernels PRIVATE rein_test_support)

# One test for each part, which compiles its own kernels the first time that it runs.
set(parts ptx triton cuda/language cuda/groups cuda/builtins)
# Sanitizer and Debug builds check rein's own code, for which the quick parts are enough.
if(NOT REIN_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  list(APPEND parts cuda/cub cuda/thrust cuda/libcudacxx cuda/curand cuda/math cuda/tensor)
endif()
foreach(part ${parts})
  get_filename_component(name ${part} NAME)
  rein_add_test(corpus.${name} corpus_kernels ${part})
endforeach()

# The checks must find nothing in these kernels but what known.txt explains.
foreach(part ${parts})
  get_filename_component(name ${part} NAME)
  rein_add_test(corpus.${name}.checked corpus_kernels ${part})
  set_property(TEST corpus.${name}.checked APPEND PROPERTY DEPENDS corpus.${name})
  set_property(TEST corpus.${name}.checked APPEND PROPERTY ENVIRONMENT REIN_CPU_CHECK=all
    REIN_CPU_SUPPRESSIONS=${CMAKE_CURRENT_SOURCE_DIR}/known.txt)
endforeach()
