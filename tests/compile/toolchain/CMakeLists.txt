# These need no device.
rein_test_folder(SOURCES ../apply.c)
target_link_options(toolchain_out_of_memory PRIVATE -Wl,--wrap=calloc,--wrap=realloc)
