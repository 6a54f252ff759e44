rein_test_folder(DEVICES cpu gpu SOURCES words.c)
if(LINUX)
  target_link_options(graph_failures PRIVATE -Wl,--wrap=calloc,--wrap=realloc)
endif()
