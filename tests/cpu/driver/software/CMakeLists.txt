# What only the software driver promises.
rein_test_folder(SOURCES ../raw.c)
if(LINUX)
  target_link_options(cpu_driver_software_environment PRIVATE -Wl,--wrap=secure_getenv)
endif()
