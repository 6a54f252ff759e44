add_link_options(-Wl,--wrap=rn_cpu_driver,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
rein_test_folder(SOURCES calls.c faults.c pretence.c samples.c scenarios.c ../../../graph/words.c)

# Its faults strike one thread, and TSan would spend minutes on shadowing its thousands of pools.
if(REIN_SANITIZE MATCHES thread)
  set_tests_properties(reliability_sweep.failures PROPERTIES DISABLED ON)
endif()
