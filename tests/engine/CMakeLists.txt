# Tests of what PTX means run on both devices; those in diagnostics/ are of the CPU device's own features.
rein_test_folder(DEVICES cpu gpu SOURCES snippet.c)
add_subdirectory(diagnostics)

# A kernel that waits for a thread that never comes would hold a GPU for as long as it is let.
set_tests_properties(engine.control.gpu engine.warps.gpu PROPERTIES TIMEOUT 20)

# The narrower vector loops must give the same answers as the widest.
foreach(vectors baseline avx2)
  foreach(name memory programs warps)
    rein_add_test(engine.${name}.${vectors} engine_${name})
    set_property(TEST engine.${name}.${vectors} APPEND PROPERTY ENVIRONMENT
      REIN_DEVICE=cpu REIN_CPU_VECTORS=${vectors})
  endforeach()
endforeach()

# The reference kernels are correct, so the checks must find nothing in them.
if(REIN_BUILD_PROGRAMS AND NOT PORTABLE_TESTS_ONLY)
  rein_add_test(engine.no_false_alarms reference_kernels)
  set_property(TEST engine.no_false_alarms APPEND PROPERTY ENVIRONMENT
    REIN_DEVICE=cpu REIN_CPU_CHECK=races,uninitialized)
endif()
