# These need no device.
rein_test_folder(SOURCES ../apply.c)
