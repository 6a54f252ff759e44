rein_test_folder(SOURCES ../snippet.c private.c)
