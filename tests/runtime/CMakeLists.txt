rein_test_folder(DEVICES cpu gpu SOURCES ../launch/probe.c)
