rein_test_folder(DEVICES cpu gpu SOURCES ../pooled.c ../rows.c)
