add_library(loader_fake MODULE fake_driver.c)
target_include_directories(loader_fake PRIVATE ../../src ../../include)

rein_test_folder()
add_dependencies(loader_loader loader_fake)
