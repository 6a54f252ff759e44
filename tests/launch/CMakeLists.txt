rein_test_folder(DEVICES cpu gpu SOURCES probe.c)
