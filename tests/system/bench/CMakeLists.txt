# Every row runs and checks its results. No test looks at a time.
if(TARGET rein-bench)
  rein_add_test(bench.quick rein-bench --device cpu --quick)
endif()
