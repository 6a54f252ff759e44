rein_test_folder(DEVICES cpu gpu SOURCES words.c)
target_link_options(graphs_failures PRIVATE -Wl,--wrap=calloc,--wrap=realloc)
