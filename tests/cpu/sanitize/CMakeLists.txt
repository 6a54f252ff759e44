rein_test_folder(SOURCES ../execute/snippet.c private.c)
