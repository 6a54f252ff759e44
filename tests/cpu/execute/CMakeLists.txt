# Tests of what PTX means run on both devices.
rein_test_folder(DEVICES cpu gpu SOURCES snippet.c)

# A kernel that waits for a thread that never comes would hold a GPU for as long as it is let.
set_tests_properties(cpu_execute.control.gpu cpu_execute.warps.gpu cpu_execute.nested.gpu
  PROPERTIES TIMEOUT 20)

# The narrower vector loops must give the same answers as the widest.
foreach(vectors baseline avx2)
  foreach(name memory programs warps)
    rein_add_test(cpu_execute.${name}.${vectors} cpu_execute_${name})
    set_property(TEST cpu_execute.${name}.${vectors} APPEND PROPERTY ENVIRONMENT
      REIN_DEVICE=cpu REIN_CPU_VECTORS=${vectors})
  endforeach()
endforeach()

# The reference kernels are correct, so the checks must find nothing in them.
if(REIN_BUILD_PROGRAMS AND NOT PORTABLE_TESTS_ONLY)
  rein_add_test(cpu_execute.no_false_alarms reference_kernels)
  set_property(TEST cpu_execute.no_false_alarms APPEND PROPERTY ENVIRONMENT
    REIN_DEVICE=cpu REIN_CPU_CHECK=all)
endif()
