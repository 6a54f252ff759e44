rein_test_folder(DEVICES cpu gpu SOURCES apply.c store.c)
