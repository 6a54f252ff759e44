# These need no GPU.
rein_test_folder(SOURCES ../apply.c ../store.c)
target_link_options(compile_toolchain_out_of_memory PRIVATE -Wl,--wrap=calloc,--wrap=realloc)
