rein_test_folder(DEVICES cpu gpu)

if(LINUX AND NOT CMAKE_CROSSCOMPILING)
  add_library(fake_nvml SHARED fake_nvml.c)
  set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
  add_dependencies(measure_timing_throttle fake_nvml)
  target_compile_definitions(measure_timing_throttle PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")
endif()
