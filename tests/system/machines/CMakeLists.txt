# These need no GPU: the CPU device answers as another machine's driver would.
rein_test_folder(SOURCES machine.c)
